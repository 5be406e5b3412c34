"""Networks with shapes that depend on the values of their inputs."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from network_cases.notation import FLOATS, KINDS, PICTURE, Builder, Input, function, weights

# Where a computed number decides a shape, quantization's rounding would decide it differently in
# each runtime. Such networks are compared in FLOATS.


@function(PICTURE, kinds=FLOATS)
def thresholded_detector() -> Builder:
    stem, head = weights(4, 4, 3, 16), weights(1, 1, 16, 8)
    cells = np.indices((8, 8)).reshape(2, -1).T.astype(np.float32)

    def run(x: tf.Tensor) -> tuple[tf.Tensor, ...]:
        x = tf.nn.conv2d(tf.nn.silu(tf.nn.conv2d(x, stem, 4, "VALID")), head / 8, 1, "SAME")
        offset, size, presence, classes = tf.split(tf.reshape(x, [-1, 8]), [2, 2, 1, 3], 1)
        centre, half = cells + tf.sigmoid(offset), tf.exp(size)
        scores = tf.sigmoid(presence) * tf.nn.softmax(classes)
        is_likely = tf.reduce_max(scores, 1) > 0.25
        boxes = tf.boolean_mask(tf.concat([centre - half, centre + half], 1), is_likely)
        scores = tf.boolean_mask(scores, is_likely)
        kept = tf.image.non_max_suppression(boxes, tf.reduce_max(scores, 1), 30, 0.2)
        return tf.gather(boxes, kept), tf.gather(tf.argmax(scores, 1), kept), tf.size(kept)

    return run


@function(Input((20, 4)), Input((20,)), Input(()), kinds=("float32",))
def soft_suppression() -> Builder:
    def run(boxes: tf.Tensor, scores: tf.Tensor, least: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return tf.image.non_max_suppression_with_scores(boxes, scores, 20, 1.0, abs(least), 0.5)

    return run


@function(Input((1, 16, 16, 2)), kinds=FLOATS)
def keypoint_peaks() -> Builder:
    kernel = weights(3, 3, 2, 2)

    def run(x: tf.Tensor) -> tuple[tf.Tensor, ...]:
        heat = tf.nn.conv2d(x, kernel, 1, "SAME")
        peaks = tf.where((heat == tf.nn.max_pool2d(heat, 3, 1, "SAME")) & (heat > 1.5))
        return peaks[:, 1:], tf.gather_nd(heat, peaks)

    return run


@function(Input((1, 12, 32)), kinds=FLOATS)
def greedy_ctc() -> Builder:
    reader = keras.Sequential([layers.GRU(16, return_sequences=True), layers.Dense(4)])
    reader.build((1, 12, 32))

    def run(x: tf.Tensor) -> tf.Tensor:
        labels = tf.argmax(reader(x)[0], -1)
        is_new = labels != tf.pad(labels[:-1], [[1, 0]])
        return tf.boolean_mask(labels, is_new & (labels != 0))

    return run


@function(Input((1, 12), "int32", 100), Input((1, 12), "bool"))
def masked_pooling() -> Builder:
    words, hidden, out = weights(100, 32), weights(32, 32), weights(32, 8)

    def run(tokens: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, ...]:
        kept = tf.boolean_mask(tf.tanh(tf.gather(words, tokens) @ hidden), mask)
        return kept @ out, tf.reduce_mean(kept, 0)

    return run


@function(Input((None,), "int64", 5))
def distinct_words() -> Builder:
    words, hidden = weights(5, 64), weights(64, 32)

    def run(tokens: tf.Tensor) -> tuple[tf.Tensor, ...]:
        distinct, places = tf.unique(tokens)
        return distinct, tf.gather(tf.gather(words, distinct) @ hidden, places)

    return run


# TensorFlow Lite's quantized SCATTER_ND ignores the zero point, which puts it far from float32.
@function(Input((8, 32)), Input((8,), "int32", 3), kinds=KINDS[:3])
def routed_experts() -> Builder:
    experts = [weights(32, 32) for _ in range(4)]  # The last never gets a row.

    def run(x: tf.Tensor, routes: tf.Tensor) -> tf.Tensor:
        for number, expert in enumerate(experts):
            rows = tf.cast(tf.where(routes == number), tf.int32)
            x += tf.scatter_nd(rows, tf.nn.relu(tf.gather_nd(x, rows) @ expert), [8, 32])
        return x

    return run


@function(Input((6, 32)), Input((6,), "int32", 4))
def length_regulator() -> Builder:
    kernel = weights(3, 32, 16)

    def run(phonemes: tf.Tensor, durations: tf.Tensor) -> tf.Tensor:
        frames = tf.repeat(phonemes, durations, axis=0)
        return tf.nn.conv1d(frames[None], kernel, 1, "SAME")

    return run


@function(Input((12, 32)), Input((3,), "int32", 4), kinds=FLOATS)
def ragged_gru() -> Builder:
    gru = layers.GRU(16)
    gru.build((3, None, 32))

    def run(rows: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        lengths += 1
        mask = tf.sequence_mask(lengths)
        starts = tf.cumsum(lengths, exclusive=True)[:, None]
        return gru(tf.gather(rows, (starts + tf.range(tf.shape(mask)[1])) % 12), mask=mask)

    return run


@function(Input((2,), "int32", 12), kinds=FLOATS)
def greedy_generator() -> Builder:
    words, out = weights(12, 32), weights(32, 12)

    def extend(tokens: tf.Tensor) -> list[tf.Tensor]:
        x = tf.gather(words, tokens)
        mixed = tf.nn.softmax(tf.matmul(x[-1:], x, transpose_b=True)) @ x
        return [tf.concat([tokens, tf.argmax(tf.sin(20 * mixed) @ out, 1, tf.int32)], 0)]

    def run(prompt: tf.Tensor) -> list[tf.Tensor]:
        return tf.while_loop(
            lambda tokens: (tokens[-1] > 1) & (tf.size(tokens) < 12),
            extend,
            [prompt],
            [tf.TensorShape([None])],
        )

    return run


@function(Input((2, 24, 4)), Input((2, 24)), kinds=("float32",))
def padded_suppression() -> Builder:
    def run(boxes: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, ...]:
        corners = tf.concat([boxes[..., :2], boxes[..., :2] + abs(boxes[..., 2:]) + 0.5], -1)
        return tf.image.non_max_suppression_padded(corners, scores, 8, 0.3, 0.1, True, tile_size=8)

    return run


@function(Input((3, 12, 4)), Input((3, 12)), kinds=("float32",))
def suppression_for_each_picture() -> Builder:
    def select(picture: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        kept = tf.gather(picture[0], tf.image.non_max_suppression(*picture, 6, 0.3, 0.2))
        return tf.reshape(tf.pad(kept, [[0, 6 - tf.shape(kept)[0]], [0, 0]]), [6, 4])

    return lambda *inputs: tf.map_fn(select, inputs, fn_output_signature=tf.float32)


@function(PICTURE, kinds=("float32",))
def region_refiner() -> Builder:
    kernel = weights(3, 3, 3, 4)

    def run(x: tf.Tensor) -> tf.Tensor:
        bright = tf.cast(tf.where(tf.reduce_min(x[0], -1) > 0.6), tf.int32)
        low, high = tf.reduce_min(bright, 0), tf.reduce_max(bright, 0) + 1
        region = tf.nn.conv2d(x[:, low[0] : high[0], low[1] : high[1]], kernel, 2, "SAME")
        return tf.cond(
            high[0] - low[0] > high[1] - low[1],
            lambda: tf.image.resize(region, (high - low) // 3),
            lambda: region,
        )

    return run


@function(Input((600,)), kinds=("float32",))
def trimmed_spectrogram() -> Builder:
    def run(wave: tf.Tensor) -> tf.Tensor:
        loud = tf.where(abs(wave) > 0.98)[:, 0]
        return tf.abs(tf.signal.stft(wave[loud[0] : loud[-1]], 32, 16))

    return run
