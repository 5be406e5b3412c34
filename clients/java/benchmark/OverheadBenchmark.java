import java.nio.file.Path;
import java.util.Arrays;
import org.nnsl.Session;

/**
 * Times a model through Session.run, and through the Support Library's table from C. The two take
 * turns in one process, so the median of their differences is what Java and Session add.
 */
public final class OverheadBenchmark {
  private static final int ROUNDS = 501;
  private static final int RUNS = 200;

  /** Prepares the model for runThroughTable, and returns a result code. */
  private static native int prepareForTable(String model);

  private static native int runThroughTable(int runs);

  public static void main(String[] args) {
    System.loadLibrary("through-table");
    try (Session session = Session.open(Path.of(args[0]))) {
      check(prepareForTable(args[0]));
      double[] table = new double[ROUNDS];
      double[] added = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; ++round) {
        table[round] = microsecondsPerRun(() -> check(runThroughTable(RUNS)));
        added[round] = microsecondsPerRun(() -> runThroughJava(session)) - table[round];
      }
      System.out.printf("A run through the table takes %.3f us, and Java adds %.3f us.%n",
          median(table), median(added));
    }
  }

  private static void runThroughJava(Session session) {
    for (int run = 0; run < RUNS; ++run) {
      session.run();
    }
  }

  private static double microsecondsPerRun(Runnable runs) {
    long start = System.nanoTime();
    runs.run();
    return (System.nanoTime() - start) / 1e3 / RUNS;
  }

  private static double median(double[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }

  private static void check(int result) {
    if (result != 0) {
      throw new IllegalStateException("result code " + result);
    }
  }
}
