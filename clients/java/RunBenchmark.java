import java.nio.file.Path;
import java.util.Arrays;
import org.nnsl.Session;

/** Times Session.run on a model, and a call that crosses JNI in the same way and does nothing. */
public final class RunBenchmark {
  private static final int ROUNDS = 101;
  private static final int CALLS = 1000;

  public static void main(String[] args) {
    try (Session session = Session.open(Path.of(args[0]))) {
      System.out.printf("run:      %.3f us%n", medianMicroseconds(session::run));
      System.out.printf("crossing: %.3f us%n", medianMicroseconds(session::inputCount));
    }
  }

  private static double medianMicroseconds(Runnable call) {
    double[] times = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; ++round) {
      long start = System.nanoTime();
      for (int i = 0; i < CALLS; ++i) {
        call.run();
      }
      times[round] = (System.nanoTime() - start) / 1e3 / CALLS;
    }
    Arrays.sort(times);
    return times[ROUNDS / 2];
  }
}
