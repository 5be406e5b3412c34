import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.nnsl.ElementType;
import org.nnsl.Layout;
import org.nnsl.NnslException;
import org.nnsl.Session;
import org.nnsl.TensorInfo;

/** session_test.py runs each test method in a JVM of its own, beside the models that it writes. */
public final class SessionTest {
  private static final Path DOUBLER = Path.of("doubler.tflite"); // float32 [?, 2, 3]
  private static final int LARGE_BATCH = 1 << 18;

  private final Session session = Session.open(DOUBLER);

  public static void main(String[] args) throws ReflectiveOperationException {
    SessionTest.class.getDeclaredMethod(args[0]).invoke(new SessionTest());
  }

  void testDescribesTensors() {
    session.load(Path.of("quantized.tflite"));
    expect(List.of(1, 1), List.of(session.inputCount(), session.outputCount()));
    expect(List.of("main"), session.signatures());
    session.selectSignature("main");
    TensorInfo output = session.output(0);
    expect("\u00e9\ud83d\ude00" + 1, output.name());
    expect("y", output.alias());
    expect(ElementType.INT8, output.type());
    expect(new int[] {1, 5}, output.shape());
    expect(new int[] {-1, 5}, output.dynamicShape());
    expect(List.of(5L, 0.5f, -3), List.of(output.byteSize(), output.scale(), output.zeroPoint()));
  }

  void testRunsOnItsOwnBuffers() {
    expectDoubling();
    session.resizeInput(0, 3, 2, 3);
    expectDoubling();
    expect(new int[] {3, 2, 3}, session.output(0).shape());
    session.resetState();
  }

  void testRunsInPlaceOnPartsOfABuffer() {
    ByteBuffer buffer = floats(13);
    session.bindInput(0, buffer.position(4).limit(28));
    session.bindOutput(0, buffer.limit(52).position(28));
    buffer.putFloat(4, 21);
    session.run();
    expect(42f, buffer.getFloat(28));
    expect(42f, session.outputBuffer(0).getFloat());
  }

  void testGivesOutputsWhoseShapeVaries() {
    session.load(Path.of("where.tflite"));
    session.resizeInput(0, 0);
    session.run(); // With no elements, the shape is fixed.
    session.resizeInput(0, 3);
    LongBuffer input = session.inputBuffer(0).asLongBuffer();
    expect(true, session.output(0).shapeVaries());
    session.run();
    expect(0, session.outputBuffer(0).capacity());
    input.put(0, 7).put(2, 7);
    session.run();
    expect(new int[] {2, 1}, session.output(0).shape());
    LongBuffer copy = session.outputBuffer(0).asLongBuffer();

    session.bindOutput(0, floats(4));
    input.put(0, 0);
    session.run();
    expect(LongBuffer.wrap(new long[] {2}), session.outputBuffer(0).asLongBuffer());
    input.put(0, 7).put(1, 7);
    expectThrown(NnslException.class, "needs 24 bytes", session::run);
    session.close();
    expect(LongBuffer.wrap(new long[] {0, 2}), copy);
  }

  void testRefusesAnEmptyBufferThatHasNoAddress() throws IOException {
    session.prepare();
    try (FileChannel file = FileChannel.open(DOUBLER)) {
      ByteBuffer empty =
          file.map(FileChannel.MapMode.READ_ONLY, 0, 0).order(ByteOrder.nativeOrder());
      expectThrown(NnslException.class, "has 0", () -> session.bindInput(0, empty));
    }
  }

  void testRefusesAPathThatIsNotOfAFile() {
    Path inside = FileSystems.getFileSystem(URI.create("jrt:/")).getPath(DOUBLER.toString());
    expectThrown(IllegalArgumentException.class, "file system", () -> session.load(inside));
  }

  void testChangesLayouts() {
    session.setInputLayout(0, Layout.CHANNELS_FIRST);
    expect(Layout.CHANNELS_FIRST, session.input(0).layout());
    expect(new int[] {1, 3, 2}, session.input(0).shape());
    session.inputBuffer(0).asFloatBuffer().put(new float[] {0, 3, 1, 4, 2, 5});
    session.run();
    expect(
        FloatBuffer.wrap(new float[] {0, 2, 4, 6, 8, 10}), session.outputBuffer(0).asFloatBuffer());
    session.setOutputLayout(0, Layout.CHANNELS_FIRST);
    expectDoubling();
  }

  void testTakesOptions() {
    session.setDrivers("reference");
    session.setRelaxed(true);
    session.setCacheFolder(Path.of("cache"));
    expectDoubling();
    expect(true, Files.isDirectory(Path.of("cache")));
  }

  void testFailuresCarryTheirCause() {
    expectThrown(
        NnslException.class, "absent.tflite", () -> Session.open(Path.of("absent.tflite")));
    expectThrown(NnslException.class, "nowhere", () -> session.selectSignature("nowhere"));
    expectThrown(NnslException.class, "onedn", () -> {
      session.setDrivers("onedn");
      session.run();
    });
    session.setDrivers("");
    expectDoubling();
  }

  void testRefusesBadArguments() {
    expectThrown(IndexOutOfBoundsException.class, "-1", () -> session.input(-1));
    expectThrown(IndexOutOfBoundsException.class, "1", () -> session.bindOutput(1, floats(6)));
    expectThrown(NnslException.class, "-2", () -> session.resizeInput(0, -2, 2, 3));
    expectThrown(NnslException.class, "", () -> session.load(new byte[0]));
    expectThrown(NullPointerException.class, "", () -> session.resizeInput(0, (int[]) null));
    expectThrown(NullPointerException.class, "", () -> session.bindInput(0, null));
    expectThrown(IllegalArgumentException.class, "NUL", () -> session.setDrivers("a\0b"));
  }

  void testRefusesBadBuffers() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    expectThrown(bad, "direct", () -> session.bindInput(0, ByteBuffer.allocate(24)));
    expectThrown(bad, "direct", () -> session.load(ByteBuffer.allocate(24)));
    expectThrown(bad, "order", () -> session.bindInput(0, ByteBuffer.allocateDirect(24)));
    expectThrown(bad, "read-only", () -> session.bindOutput(0, floats(6).asReadOnlyBuffer()));
    session.prepare();
    expectThrown(NnslException.class, "24", () -> session.bindOutput(0, floats(5)));
    expectDoubling();
  }

  void testNoticesABufferThatAResizeLeavesShort() {
    session.bindOutput(0, floats(6));
    session.resizeInput(0, LARGE_BATCH, 2, 3);
    expectThrown(NnslException.class, "output 0", session::run);
  }

  void testKeepsBuffersThatTheCallerDrops() throws IOException, InterruptedException {
    session.load(Files.readAllBytes(DOUBLER));
    session.resizeInput(0, LARGE_BATCH, 2, 3);
    session.bindInput(0, floats(LARGE_BATCH * 6));
    session.bindOutput(0, floats(LARGE_BATCH * 6));
    collectGarbage();
    expectDoubling();
  }

  void testBuffersOutliveTheSession() throws InterruptedException {
    session.resizeInput(0, LARGE_BATCH, 2, 3);
    expectDoubling();
    FloatBuffer output = session.outputBuffer(0).asFloatBuffer();
    session.close();
    collectGarbage();
    expect(10f, output.get(5));
  }

  void testFreesASessionThatIsNeverClosed() throws IOException, InterruptedException {
    Session.open(Path.of("quantized.tflite")).prepare();
    for (int round = 0; round < 100 && isMapped("quantized.tflite"); ++round) {
      collectGarbage();
    }
    expect(List.of(true, false), List.of(isMapped("doubler.tflite"), isMapped("quantized.tflite")));
    expectDoubling();
  }

  void testRefusesUseAfterClose() {
    expectDoubling();
    session.close();
    session.close();
    for (Runnable use : List.<Runnable>of(session::run, session::prepare, session::inputCount,
             session::signatures, () -> session.outputBuffer(0), () -> session.load(DOUBLER))) {
      expectThrown(IllegalStateException.class, "closed", use);
    }
  }

  void testClosesDuringARun() throws Exception {
    session.resizeInput(0, LARGE_BATCH, 2, 3);
    CountDownLatch running = new CountDownLatch(1);
    Runnable runForever = () -> {
      for (;; running.countDown()) {
        session.run();
      }
    };
    FutureTask<Void> runner = new FutureTask<>(
        () -> expectThrown(IllegalStateException.class, "closed", runForever), null);
    new Thread(runner).start();
    running.await();
    session.close();
    runner.get();
  }

  private void expectDoubling() {
    FloatBuffer input = session.inputBuffer(0).asFloatBuffer();
    FloatBuffer doubled = FloatBuffer.allocate(input.capacity());
    for (int i = 0; i < input.capacity(); ++i) {
      input.put(i, i % 100);
      doubled.put(i, i % 100 * 2);
    }
    session.run();
    expect(doubled, session.outputBuffer(0).asFloatBuffer());
  }

  private static ByteBuffer floats(int count) {
    return ByteBuffer.allocateDirect(count * Float.BYTES).order(ByteOrder.nativeOrder());
  }

  private static void collectGarbage() throws InterruptedException {
    System.gc();
    Thread.sleep(50); // Cleaners run on threads of their own.
  }

  private static boolean isMapped(String file) throws IOException {
    return Files.readString(Path.of("/proc/self/maps")).contains(file);
  }

  private static void expect(Object expected, Object actual) {
    if (!Objects.deepEquals(expected, actual)) {
      throw new AssertionError("expected " + expected + ", but got " + actual);
    }
  }

  private static void expectThrown(Class<? extends Exception> type, String cause, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      if (type.isInstance(e) && e.toString().contains(cause)) {
        return;
      }
      throw e;
    }
    throw new AssertionError("expected " + type.getName());
  }
}
