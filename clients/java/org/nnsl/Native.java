package org.nnsl;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;

/**
 * The functions of nnsl/session.h. An int that they return is a result code. Text crosses as UTF-8
 * bytes, since JNI's own strings are in another encoding.
 */
final class Native {
  private static final String LIBRARY = "nnsl-jni";

  static {
    Path installed = installedLibrary();
    if (installed != null && Files.exists(installed)) {
      System.load(installed.toString());
    } else {
      System.loadLibrary(LIBRARY);
    }
  }

  private Native() {}

  /** Where the library is if this class comes from an install's share/java/nnsl.jar. */
  private static Path installedLibrary() {
    CodeSource source = Native.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null
        || !source.getLocation().getProtocol().equals("file")) {
      return null;
    }
    try {
      Path jar = Path.of(source.getLocation().toURI()).toRealPath();
      return jar.resolveSibling("../../lib/" + System.mapLibraryName(LIBRARY));
    } catch (IOException | URISyntaxException e) {
      return null;
    }
  }

  /** Returns a C string. */
  static byte[] encode(String text) {
    return encode(text, StandardCharsets.UTF_8);
  }

  /** Returns the C string that names the same file. */
  static byte[] encode(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new IllegalArgumentException(path + " is not on the default file system");
    }
    Charset fileNames = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    return encode(path.toAbsolutePath().toString(), fileNames);
  }

  private static byte[] encode(String text, Charset charset) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("the text has a NUL character in it");
    }
    return (text + '\0').getBytes(charset);
  }

  static String decode(byte[] text) {
    return new String(text, StandardCharsets.UTF_8);
  }

  /** Returns 0 if there is no memory. */
  static native long create();
  static native void close(long session);
  static native byte[] lastError(long session);

  static native int loadFile(long session, byte[] path);
  static native int loadMemory(long session, ByteBuffer model);
  static native int setDrivers(long session, byte[] drivers);
  static native int setCacheFolder(long session, byte[] path);
  static native int setRelaxed(long session, boolean relaxed);

  /** Returns null past the last. */
  static native byte[] signatureName(long session, int index);
  static native int selectSignature(long session, byte[] name);

  static native int tensorCount(long session, boolean output);
  /** Returns null past the last. */
  static native TensorInfo tensor(long session, boolean output, int index);
  static native int resizeInput(long session, int index, int[] shape);
  static native int setLayout(long session, boolean output, int index, int layout);
  /** Binds the whole of a direct buffer. Null undoes a binding. */
  static native int bind(long session, boolean output, int index, ByteBuffer buffer);
  /** Fills a direct buffer that is as long as the output. */
  static native void copyOutput(long session, int index, ByteBuffer buffer);

  static native int prepare(long session);
  static native int run(long session);
  static native int resetState(long session);
}
