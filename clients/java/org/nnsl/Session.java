package org.nnsl;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Runs a .tflite model.
 *
 * <p>Threads may share a session, and take turns: {@link #close} waits for a run in progress. What
 * nnsl refuses is an {@link NnslException}, after which the session is still usable. Any use after
 * closing is an {@link IllegalStateException}.
 *
 * <p>Every buffer belongs to the JVM, and the session holds those that it uses. So a buffer may be
 * dropped while it is bound, or read after the session is closed.
 */
public final class Session implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final int CACHE_LINE = 64;

  /** The buffers of the inputs, or of the outputs, by index. */
  private static final class Side {
    final boolean output;
    final Map<Integer, ByteBuffer> bound = new HashMap<>(); // The caller's.
    final Map<Integer, ByteBuffer> allocated = new HashMap<>(); // For the other tensors.

    Side(boolean output) {
      this.output = output;
    }

    void clear() {
      bound.clear();
      allocated.clear();
    }
  }

  /** The native session, and all that it points into. The cleaner holds this until it runs. */
  private static final class Resources implements Runnable {
    long handle = Native.create();
    ByteBuffer model;
    final Side inputs = new Side(false);
    final Side outputs = new Side(true);

    void forgetBuffers() {
      inputs.clear();
      outputs.clear();
    }

    @Override
    public void run() {
      Native.close(handle);
      handle = 0;
      model = null;
      forgetBuffers();
    }
  }

  private final Resources resources = new Resources();
  private final Cleaner.Cleanable cleanable = CLEANER.register(this, resources);
  private boolean ready; // Prepared, and every tensor of a fixed shape has a buffer.

  /** Makes a session without a model. */
  public Session() {
    if (resources.handle == 0) {
      throw new OutOfMemoryError("cannot create an nnsl session");
    }
  }

  /** Makes a session and loads a model. */
  public static Session open(Path model) {
    Session session = new Session();
    try {
      session.load(model);
      return session;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** Frees the native memory. Closing again does nothing. */
  @Override
  public synchronized void close() {
    cleanable.clean();
  }

  /** Replaces the model. The file is mapped, so it must not be rewritten while it is loaded. */
  public synchronized void load(Path model) {
    change(Native.loadFile(handle(), Native.encode(model)));
    resources.model = null;
    resources.forgetBuffers();
  }

  /** Uses a direct buffer's remaining bytes in place. They must not change while it is loaded. */
  public synchronized void load(ByteBuffer model) {
    ByteBuffer bytes = remainderOf(model);
    change(Native.loadMemory(handle(), bytes));
    resources.model = bytes;
    resources.forgetBuffers();
  }

  /** Loads a copy of the bytes. */
  public void load(byte[] model) {
    load(allocateAligned(model.length).put(model).flip());
  }

  /** Takes a list as in NNSL_DRIVERS, such as "vulkan,onednn". "" leaves the choice to that. */
  public synchronized void setDrivers(String drivers) {
    change(Native.setDrivers(handle(), Native.encode(drivers)));
  }

  /** Keeps compiled models in this folder, which makes later loads faster. Null keeps none. */
  public synchronized void setCacheFolder(Path folder) {
    change(Native.setCacheFolder(
        handle(), folder == null ? Native.encode("") : Native.encode(folder)));
  }

  /** Allows float32 to be computed with the range and precision of float16. */
  public synchronized void setRelaxed(boolean relaxed) {
    change(Native.setRelaxed(handle(), relaxed));
  }

  /** The names of the model's entry points. It may have none. */
  public synchronized List<String> signatures() {
    List<String> names = new ArrayList<>();
    for (byte[] name; (name = Native.signatureName(handle(), names.size())) != null;) {
      names.add(Native.decode(name));
    }
    Reference.reachabilityFence(this);
    return names;
  }

  /** Makes the inputs and outputs those of a signature, with nothing bound. */
  public synchronized void selectSignature(String name) {
    change(Native.selectSignature(handle(), Native.encode(name)));
    resources.forgetBuffers();
  }

  public synchronized int inputCount() {
    return count(resources.inputs);
  }

  public synchronized int outputCount() {
    return count(resources.outputs);
  }

  public synchronized TensorInfo input(int index) {
    return tensor(resources.inputs, index);
  }

  public synchronized TensorInfo output(int index) {
    return tensor(resources.outputs, index);
  }

  /** Gives an input another shape, in the order of its layout. */
  public synchronized void resizeInput(int index, int... shape) {
    Objects.checkIndex(index, inputCount());
    change(Native.resizeInput(handle(), index, Objects.requireNonNull(shape)));
  }

  public synchronized void setInputLayout(int index, Layout layout) {
    setLayout(resources.inputs, index, layout);
  }

  public synchronized void setOutputLayout(int index, Layout layout) {
    setLayout(resources.outputs, index, layout);
  }

  /**
   * Has runs read the input in place, from the buffer's present position to its limit. The buffer
   * is direct and in the machine's byte order.
   */
  public synchronized void bindInput(int index, ByteBuffer buffer) {
    bind(resources.inputs, index, buffer);
  }

  /** The same for an output, whose buffer is writable and overlaps no other. */
  public synchronized void bindOutput(int index, ByteBuffer buffer) {
    if (buffer.isReadOnly()) {
      throw new IllegalArgumentException("an output's buffer must not be read-only");
    }
    bind(resources.outputs, index, buffer);
  }

  /**
   * Prepares, and returns a new view of the input's buffer. Unless one is bound, the session makes
   * one, which lasts until the tensor's size changes.
   */
  public synchronized ByteBuffer inputBuffer(int index) {
    return view(resources.inputs, index);
  }

  /**
   * The same for an output. If its shape varies, this is the result of the latest run and no more:
   * a copy, unless a buffer is bound.
   */
  public synchronized ByteBuffer outputBuffer(int index) {
    Side side = resources.outputs;
    Objects.checkIndex(index, count(side));
    prepare();
    if (side.allocated.containsKey(index) || !output(index).shapeVaries()) {
      return view(side, index);
    }
    TensorInfo info = output(index);
    ByteBuffer buffer = side.bound.get(index);
    if (buffer != null) {
      buffer = buffer.duplicate().limit((int) Math.min(info.byteSize(), buffer.capacity())).slice();
    } else {
      buffer = allocateAligned(info.byteSize());
      Native.copyOutput(handle(), index, buffer);
      Reference.reachabilityFence(this);
    }
    return buffer.order(ByteOrder.nativeOrder());
  }

  /** Compiles the model for the current shapes and drivers, unless that is done already. */
  public synchronized void prepare() {
    long handle = handle();
    if (!ready) {
      check(Native.prepare(handle));
      allocateBuffers(resources.inputs);
      allocateBuffers(resources.outputs);
      ready = true;
    }
  }

  /** Prepares, and computes the outputs. A recurrent model keeps its state from run to run. */
  public synchronized void run() {
    prepare();
    check(Native.run(handle()));
  }

  /** Puts the recurrent state back to what it was after the load. */
  public synchronized void resetState() {
    check(Native.resetState(handle()));
  }

  private long handle() {
    if (resources.handle == 0) {
      throw new IllegalStateException("the session is closed");
    }
    return resources.handle;
  }

  private void check(int code) {
    String error = code == 0 ? null : Native.decode(Native.lastError(handle()));
    Reference.reachabilityFence(this); // Keeps the cleaner away until the native call is over.
    if (error != null) {
      throw new NnslException(code, error);
    }
  }

  /** Checks the result of a call that undoes the preparation. */
  private void change(int code) {
    ready = false;
    check(code);
  }

  private int count(Side side) {
    int count = Native.tensorCount(handle(), side.output);
    Reference.reachabilityFence(this);
    return count;
  }

  private TensorInfo tensor(Side side, int index) {
    TensorInfo info = Native.tensor(handle(), side.output, Objects.checkIndex(index, count(side)));
    Reference.reachabilityFence(this);
    return info;
  }

  private void setLayout(Side side, int index, Layout layout) {
    Objects.checkIndex(index, count(side));
    change(Native.setLayout(handle(), side.output, index, layout.ordinal()));
  }

  private static ByteBuffer remainderOf(ByteBuffer buffer) {
    if (!buffer.isDirect()) {
      throw new IllegalArgumentException("the buffer must be direct: use allocateDirect");
    }
    return buffer.slice();
  }

  private void bind(Side side, int index, ByteBuffer buffer) {
    ByteBuffer bytes = remainderOf(buffer);
    if (tensor(side, index).type().byteSize() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("the buffer's order must be ByteOrder.nativeOrder()");
    }
    check(Native.bind(handle(), side.output, index, bytes));
    side.bound.put(index, bytes);
    side.allocated.remove(index);
  }

  private static ByteBuffer allocateAligned(long size) {
    long padded = size + 2 * CACHE_LINE; // alignedSlice trims both ends.
    if (padded > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(size + " bytes do not fit in a ByteBuffer");
    }
    return ByteBuffer.allocateDirect((int) padded)
        .alignedSlice(CACHE_LINE)
        .limit((int) size)
        .slice();
  }

  private void allocateBuffers(Side side) {
    for (int index = 0; index < count(side); ++index) {
      if (side.bound.containsKey(index)) {
        continue;
      }
      TensorInfo info = tensor(side, index);
      ByteBuffer old = side.allocated.get(index);
      if (info.shapeVaries()) {
        // The native session keeps such an output, since only a run tells its size.
        check(Native.bind(handle(), side.output, index, null));
        side.allocated.remove(index);
      } else if (old == null || old.capacity() != info.byteSize()) {
        ByteBuffer buffer = allocateAligned(info.byteSize());
        check(Native.bind(handle(), side.output, index, buffer));
        side.allocated.put(index, buffer);
      }
    }
  }

  private ByteBuffer view(Side side, int index) {
    Objects.checkIndex(index, count(side));
    prepare();
    ByteBuffer buffer = side.bound.getOrDefault(index, side.allocated.get(index));
    return buffer.duplicate().order(ByteOrder.nativeOrder());
  }
}
