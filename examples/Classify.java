import java.nio.FloatBuffer;
import java.nio.file.Path;
import org.nnsl.Session;

/** Draws a 1, and asks the demo's model, digits.tflite, which digit it is. */
public final class Classify {
  public static void main(String[] args) {
    try (Session session = Session.open(Path.of(args[0]))) {
      FloatBuffer picture = session.inputBuffer(0).asFloatBuffer();
      int width = session.input(0).shape()[2];
      for (int i = 0; i < picture.capacity(); ++i) {
        boolean ink = i % width == 3 || i % width == 4;
        picture.put(i, ink ? -1 : 1);
      }

      session.run();

      FloatBuffer scores = session.outputBuffer(0).asFloatBuffer();
      int best = 0;
      for (int digit = 1; digit < scores.capacity(); ++digit) {
        best = scores.get(digit) > scores.get(best) ? digit : best;
      }
      System.out.println("This is a " + best + ".");
    }
  }
}
