import java.nio.file.Path;
import java.util.Arrays;
import org.nnsl.Session;

/**
 * Times a model through Session.run, and through the Support Library's table from C. The two take
 * turns in one process, so the median of their differences is what Java and Session add.
 */
public final class OverheadBenchmark {
  private static final double TURN_MICROSECONDS = 1e3;
  private static final double TOTAL_MICROSECONDS = 1e6;
  private static final int FEWEST_ROUNDS = 31;

  /** Prepares the model for runThroughTable, and returns a result code. */
  private static native int prepareForTable(String model);

  private static native int runThroughTable(int runs);

  public static void main(String[] args) {
    System.loadLibrary("through-table");
    try (Session session = Session.open(Path.of(args[0]))) {
      check(prepareForTable(args[0]));
      session.run();
      check(runThroughTable(1));
      double estimate = microsecondsPerRun(1, () -> check(runThroughTable(1)));
      int runs = (int) Math.ceil(TURN_MICROSECONDS / estimate);
      int rounds = Math.max((int) (TOTAL_MICROSECONDS / (2 * runs * estimate)), FEWEST_ROUNDS);
      double[] table = new double[rounds];
      double[] added = new double[rounds];
      for (int round = 0; round < rounds; ++round) {
        table[round] = microsecondsPerRun(runs, () -> check(runThroughTable(runs)));
        added[round] = microsecondsPerRun(runs, () -> runThroughJava(session, runs)) - table[round];
      }
      System.out.printf("A run through the table takes %.3f us, and Java adds %.3f us.%n",
          median(table), median(added));
    }
  }

  private static void runThroughJava(Session session, int runs) {
    for (int run = 0; run < runs; ++run) {
      session.run();
    }
  }

  private static double microsecondsPerRun(int runs, Runnable turn) {
    long start = System.nanoTime();
    turn.run();
    return (System.nanoTime() - start) / 1e3 / runs;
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
