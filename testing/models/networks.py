"""Small networks of many kinds, with random weights. Each is a function and its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers


@dataclass(frozen=True)
class Input:
    """An input's shape, in which None is left open in the model, and the range of its values."""

    shape: tuple[int | None, ...]
    dtype: str = "float32"
    limit: int = 0  # Integers lie in [0, limit).

    def sample(self, random: np.random.Generator, open_extent: int) -> np.ndarray:
        shape = [open_extent if extent is None else extent for extent in self.shape]
        if self.dtype == "float32":
            return random.uniform(-1, 1, shape).astype(np.float32)
        return random.integers(0, self.limit or 2, shape).astype(self.dtype)


@dataclass(frozen=True)
class Network:
    build: Callable[[], Callable[..., Any]]
    inputs: tuple[Input, ...]


NETWORKS: dict[str, Network] = {}
Builder = Callable[..., Any]


def function(*inputs: Input) -> Callable[[Builder], Builder]:
    """Register a builder that returns a function of TensorFlow tensors."""

    def register(build: Builder) -> Builder:
        NETWORKS[build.__name__] = Network(build, inputs)
        return build

    return register


def model(*inputs: Input) -> Callable[[Builder], Builder]:
    """Register a function of Keras tensors."""

    def register(body: Builder) -> Builder:
        def build() -> Callable[..., Any]:
            symbols = [keras.Input(batch_shape=i.shape, dtype=i.dtype) for i in inputs]
            built = keras.Model(symbols, body(*symbols))
            for weight in built.trainable_weights:  # Zero biases and unit gains would hide faults.
                if len(weight.shape) == 1:
                    weight.assign_add(keras.random.normal(weight.shape, stddev=0.1))
            return lambda *values: built(list(values))

        NETWORKS[body.__name__] = Network(build, inputs)
        return body

    return register


def weights(*shape: int) -> tf.Tensor:
    return tf.constant(np.random.normal(0, shape[0] ** -0.5, shape), tf.float32)


def conv(x: Any, filters: int, size: int = 3, activation: str | None = "relu", **more: Any) -> Any:
    return layers.Conv2D(filters, size, padding="same", activation=activation, **more)(x)


def classify(x: Any) -> Any:
    return layers.Dense(10)(layers.GlobalAveragePooling2D()(x))


def encoder(x: Any, **attention: Any) -> Any:
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x, **attention))
    hidden = layers.Dense(64, activation="gelu")(x)
    return layers.LayerNormalization()(x + layers.Dense(x.shape[-1])(hidden))


PICTURE = Input((1, 32, 32, 3))
SERIES = Input((1, 12, 32))
TOKENS = Input((1, 12), "int32", 100)

# ---- Vision --------------------------------------------------------------------------------------


@model(PICTURE)
def unet(x: Any) -> Any:
    top = conv(x, 16)
    middle = conv(layers.MaxPool2D()(top), 24)
    bottom = conv(layers.MaxPool2D()(middle), 32)
    up = layers.Conv2DTranspose(24, 3, 2, "same", activation="relu")(bottom)
    middle = conv(layers.Concatenate()([up, middle]), 16)
    top = conv(layers.Concatenate()([layers.UpSampling2D()(middle), top]), 16)
    return conv(top, 3, 1, "sigmoid")


@model(PICTURE)
def single_shot_detector(x: Any) -> Any:
    boxes, scores = [], []
    for filters in (16, 24, 32):
        x = layers.SeparableConv2D(filters, 3, 2, "same", activation="relu6")(x)
        boxes.append(layers.Reshape((-1, 4))(conv(x, 12, activation=None)))
        scores.append(layers.Reshape((-1, 5))(conv(x, 15, activation=None)))
    return layers.Concatenate(1)(boxes), layers.Softmax()(layers.Concatenate(1)(scores))


@model(PICTURE)
def grid_detector(x: Any) -> Any:
    x = conv(conv(x, 16, activation="silu", strides=2), 32, activation="mish", strides=2)
    x = layers.Concatenate()([x, layers.MaxPool2D(5, 1, "same")(x)])
    x = layers.Reshape((8, 8, 3, 6))(conv(x, 18, 1, None))
    centre, size, score = keras.ops.split(x, [2, 4], axis=-1)
    grid = np.stack(np.meshgrid(range(8), range(8)), -1)[None, :, :, None].astype(np.float32)
    parts = [keras.ops.sigmoid(centre) + grid, keras.ops.exp(size), keras.ops.sigmoid(score)]
    return layers.Concatenate()(parts)


@model(PICTURE)
def feature_pyramid(x: Any) -> Any:
    fine = conv(x, 16, strides=2)
    coarse = conv(layers.ZeroPadding2D(((0, 1), (0, 1)))(fine), 32, strides=2)
    coarse = layers.Cropping2D(((0, 1), (0, 1)))(coarse)
    up = layers.UpSampling2D(interpolation="bilinear")(conv(coarse, 16, 1))
    return conv(fine + up, 8), coarse


@model(PICTURE)
def atrous_segmenter(x: Any) -> Any:
    x = conv(x, 16, strides=2)
    branches = [conv(x, 8, dilation_rate=rate) for rate in (1, 2, 3)]
    branches.append(layers.DepthwiseConv2D(3, padding="same", dilation_rate=2)(x))
    return layers.Resizing(32, 32)(conv(layers.Concatenate()(branches), 5, 1, None))


@model(PICTURE)
def grouped_resnet(x: Any) -> Any:
    x = layers.BatchNormalization()(conv(x, 32, strides=2))
    return classify(layers.ReLU()(x + conv(conv(x, 32, groups=4), 32, 1, None)))


@model(PICTURE)
def shuffle_net(x: Any) -> Any:
    kept, changed = keras.ops.split(conv(x, 64, strides=2), 2, axis=-1)
    changed = conv(layers.DepthwiseConv2D(3, padding="same")(changed), 32, 1)
    x = layers.Reshape((16, 16, 2, 32))(layers.Concatenate()([kept, changed]))
    return classify(conv(layers.Reshape((16, 16, 64))(layers.Permute((1, 2, 4, 3))(x)), 16))


@model(PICTURE)
def dense_net(x: Any) -> Any:
    x = conv(x, 16, strides=2)
    for _ in range(3):
        x = layers.Concatenate()([x, conv(layers.ReLU()(layers.BatchNormalization()(x)), 8)])
    return classify(layers.AveragePooling2D(3, 2, "same")(x))


@model(PICTURE)
def squeeze_excite(x: Any) -> Any:
    x = layers.DepthwiseConv2D(5, 2, "same", 2, activation="hard_swish")(conv(x, 24))
    squeezed = layers.Dense(32, activation="relu")(layers.GlobalMaxPooling2D(keepdims=True)(x))
    return classify(x * layers.Dense(48, activation="hard_sigmoid")(squeezed))


@model(PICTURE)
def conv_next(x: Any) -> Any:
    x = layers.Conv2D(32, 4, 4)(x)
    y = layers.LayerNormalization()(layers.DepthwiseConv2D(7, padding="same")(x))
    return classify(x + layers.Dense(32)(layers.Dense(64, activation="gelu")(y)))


@model(PICTURE)
def vision_transformer(x: Any) -> Any:
    patches = layers.Reshape((16, 32))(layers.Conv2D(32, 8, 8)(x))
    return layers.Dense(10)(encoder(patches + weights(16, 32).numpy())[:, 0])


@model(PICTURE)
def mixer(x: Any) -> Any:
    x = layers.Reshape((64, 32))(layers.Conv2D(32, 4, 4)(x))
    x = x + layers.Permute((2, 1))(layers.Dense(64, "gelu")(layers.Permute((2, 1))(x)))
    return layers.GlobalAveragePooling1D()(layers.Dense(32, "selu")(x))


@model(Input((1, 32)))
def generator(x: Any) -> Any:
    x = layers.Reshape((4, 4, 16))(layers.LeakyReLU(0.2)(layers.Dense(256)(x)))
    x = layers.PReLU(shared_axes=[1, 2])(layers.Conv2DTranspose(16, 4, 2, "same")(x))
    return layers.Conv2DTranspose(3, 3, 2, "valid", activation="tanh")(x)


@model(PICTURE)
def group_normalized(x: Any) -> Any:
    x = layers.GroupNormalization(4)(conv(x, 16, activation=None, strides=2))
    return conv(layers.Activation("softplus")(x), 8, activation="elu")


@model(PICTURE, PICTURE)
def siamese(left: Any, right: Any) -> Any:
    tower = keras.Sequential([layers.Conv2D(16, 5, 4), layers.Flatten(), layers.Dense(32)])
    a, b = (layers.UnitNormalization()(tower(x)) for x in (left, right))
    return a, keras.ops.sum(keras.ops.abs(a - b), axis=-1)


@model(Input((1, 6, 8, 8, 3)))
def video(x: Any) -> Any:
    x = layers.Conv3D(16, 3, (1, 2, 2), "same", activation="relu")(x)
    x = layers.Conv3DTranspose(8, 3, 2, "same")(x)
    return layers.GlobalAveragePooling3D()(x), x


@model(Input((None, None, None, 3)))
def any_size_filter(x: Any) -> Any:
    return conv(layers.UpSampling2D()(conv(conv(x, 16), 16, strides=2)), 3, activation=None)


@function(PICTURE)
def super_resolution() -> Builder:
    first, second = weights(3, 3, 3, 16), weights(3, 3, 16, 12)

    def run(x: tf.Tensor) -> tf.Tensor:
        x = tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
        x = tf.nn.conv2d(x, first, 1, "VALID")
        mean, variance = tf.nn.moments(x, [1, 2], keepdims=True)
        x = tf.nn.conv2d(tf.nn.relu((x - mean) * tf.math.rsqrt(variance + 1e-3)), second, 1, "SAME")
        return tf.clip_by_value(tf.nn.depth_to_space(x, 2), -2, 2)

    return run


@function(Input((1, 8, 8, 32)))
def window_attention() -> Builder:
    projection = weights(32, 96)

    def run(x: tf.Tensor) -> tf.Tensor:
        x = tf.concat([x[:, 2:], x[:, :2]], 1)
        windows = tf.transpose(tf.reshape(x, [1, 2, 4, 2, 4, 32]), [0, 1, 3, 2, 4, 5])
        mixed = tf.reshape(tf.reshape(windows, [4, 16, 32]) @ projection, [4, 16, 3, 4, 8])
        query, key, value = tf.unstack(tf.transpose(mixed, [2, 0, 3, 1, 4]))
        return tf.nn.softmax(tf.matmul(query, key, transpose_b=True)) @ value

    return run


@function(Input((40, 4)), Input((40,)))
def box_selection() -> Builder:
    def run(boxes: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, ...]:
        best, order = tf.math.top_k(scores, 20)
        corners = tf.gather(boxes, order)
        chosen, count = tf.raw_ops.NonMaxSuppressionV4(
            boxes=corners,
            scores=best,
            max_output_size=5,
            iou_threshold=0.3,
            score_threshold=-1.0,
            pad_to_max_output_size=True,
        )
        return tf.gather(corners, chosen), count

    return run


# ---- Audio and time series -----------------------------------------------------------------------


@model(Input((1, 64, 16)))
def keyword_spotter(x: Any) -> Any:
    x = layers.MaxPool1D(2)(layers.Conv1D(32, 5, activation="relu")(x))
    x = layers.AveragePooling1D(2)(layers.SeparableConv1D(32, 3, padding="same")(x))
    return layers.Dense(10, activation="softmax")(layers.Flatten()(x))


@model(Input((1, 32, 24)))
def wave_net(x: Any) -> Any:
    for rate in (1, 2, 4):
        gate, signal = (
            layers.Conv1D(24, 2, padding="causal", dilation_rate=rate, activation=activation)(x)
            for activation in ("sigmoid", "tanh")
        )
        x = x + layers.Conv1D(24, 1)(gate * signal)
    return x


@model(SERIES)
def vocoder(x: Any) -> Any:
    x = layers.LeakyReLU()(layers.Conv1DTranspose(16, 4, 2, "same")(x))
    return layers.Conv1D(1, 7, padding="same", activation="tanh")(layers.UpSampling1D()(x))


@function(Input((1024,)))
def spectrogram() -> Builder:
    mel = tf.signal.linear_to_mel_weight_matrix(20, 65, 8000).numpy()

    def run(wave: tf.Tensor) -> tf.Tensor:
        return tf.math.log(tf.abs(tf.signal.stft(wave, 128, 64)) @ mel + 0.1)

    return run


@model(SERIES)
def gru(x: Any) -> Any:
    return layers.Dense(8)(layers.GRU(32)(layers.GRU(32, return_sequences=True)(x)))


@model(SERIES)
def bidirectional_lstm(x: Any) -> Any:
    return layers.Dense(8)(layers.Bidirectional(layers.LSTM(32, return_sequences=True))(x))


@model(SERIES)
def simple_rnn(x: Any) -> Any:
    return layers.SimpleRNN(32, return_state=True, go_backwards=True, unroll=True)(x)[1]


@model(Input((1, 3, 8, 8, 4)))
def convolutional_lstm(x: Any) -> Any:
    return layers.ConvLSTM2D(8, 3, padding="same")(x)


@function(Input((1, 32)))
def streaming_filter() -> Builder:
    history = tf.Variable(tf.ones([1, 96]))
    taps = weights(128, 16)

    def run(frame: tf.Tensor) -> tf.Tensor:
        window = tf.concat([history, frame], 1)
        history.assign(window[:, 32:])
        return window @ taps

    run.state = history  # type: ignore[attr-defined]
    return run


# ---- Text and tables -----------------------------------------------------------------------------


@model(TOKENS)
def bag_of_words(tokens: Any) -> Any:
    embedded = layers.Embedding(100, 32, mask_zero=True)(tokens)
    return layers.Dense(4, activation="log_softmax")(layers.GlobalAveragePooling1D()(embedded))


@model(Input((None, None), "int32", 100))
def any_length_text(tokens: Any) -> Any:
    x = layers.Conv1D(32, 3, padding="same")(layers.Embedding(100, 32)(tokens))
    return layers.GlobalMaxPooling1D()(encoder(x))


@model(Input((1, 12), "int64", 100), Input((1, 12), "bool"))
def masked_attention(tokens: Any, mask: Any) -> Any:
    return encoder(layers.Embedding(100, 32)(tokens), attention_mask=mask[:, None, :])


@model(TOKENS)
def causal_decoder(tokens: Any) -> Any:
    return layers.Dense(100)(encoder(layers.Embedding(100, 32)(tokens), use_causal_mask=True))


@model(Input((1, 12), "int32", 6))
def masked_lstm(tokens: Any) -> Any:
    return layers.LSTM(32)(layers.Embedding(100, 32, mask_zero=True)(tokens))


@model(SERIES, Input((1, 5, 32)))
def cross_attention(source: Any, target: Any) -> Any:
    context = layers.AdditiveAttention()([target, source])
    return layers.Dense(32)(layers.Attention()([context, source]))


@model(Input((None, 3), "int64", 100), Input((None, 16)))
def recommender(ids: Any, features: Any) -> Any:
    embedded = layers.Embedding(100, 32)(ids)
    crossed = layers.Flatten()(layers.Dot(2)([embedded, embedded]))
    x = layers.Concatenate()([crossed, features, layers.Flatten()(embedded)])
    return layers.Dense(1, activation="sigmoid")(layers.Dense(32, activation="relu")(x))


@function(Input((1, 12), "int32", 20))
def rotary_block() -> Builder:
    table, gate, up = weights(20, 64), weights(64, 64), weights(64, 64)

    def run(tokens: tf.Tensor) -> tf.Tensor:
        x = tf.one_hot(tokens, 20) @ table
        x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + 1e-6)
        positions = tf.cumsum(tf.cast(tokens > 0, tf.float32), axis=1)[..., None]
        angles = positions * tf.pow(0.8, tf.range(32.0))
        a, b = tf.split(x, 2, -1)
        cos, sin = tf.cos(angles), tf.sin(angles)
        x = tf.concat([a * cos - b * sin, a * sin + b * cos], -1)
        return tf.nn.silu(x @ gate) * tf.einsum("btc,cd->btd", x, up)

    return run


@function(Input((1, 32)), Input((), "int32", 6))
def adaptive_depth() -> Builder:
    step, ending = weights(32, 32), weights(32, 32)

    def run(x: tf.Tensor, depth: tf.Tensor) -> tf.Tensor:
        _, x = tf.while_loop(
            lambda i, _: i < depth, lambda i, x: (i + 1, tf.tanh(x @ step)), (0, x)
        )
        return tf.cond(depth > 2, lambda: x @ ending, lambda: -x)

    return run


@function(Input((1, 1, 32)))
def cached_decoder() -> Builder:
    keys, values = (tf.Variable(tf.zeros([4, 8, 8])) for _ in range(2))
    step = tf.Variable(0)
    projection, vocabulary = weights(32, 96), weights(32, 50)

    def run(x: tf.Tensor) -> tuple[tf.Tensor, ...]:
        position = step.assign_add(1)
        query, key, value = tf.unstack(tf.reshape(x @ projection, [3, 4, 1, 8]))
        slot = tf.equal(tf.range(8), position)[:, None]
        keys.assign(tf.where(slot, key, keys))
        values.assign(tf.where(slot, value, values))
        scores = tf.matmul(query, keys, transpose_b=True)
        scores = tf.where(tf.range(8) <= position, scores, -30.0)
        logits = tf.reshape(tf.nn.softmax(scores) @ values, [1, 32]) @ vocabulary
        return logits, tf.math.top_k(logits, 3).values

    run.state = [keys, values, step]  # type: ignore[attr-defined]
    return run


@function(Input((1, 12), "int32", 100), Input((1, 12), "int32", 2))
def span_reader() -> Builder:
    words, places, hidden, ends = weights(100, 32), weights(12, 32), weights(32, 32), weights(32, 2)

    def run(tokens: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
        x = tf.gather(words, tokens) + tf.gather(places, tf.cumsum(mask, axis=1, exclusive=True))
        y = x @ hidden
        x += 0.5 * y * (1 + tf.tanh(0.79788 * (y + 0.044715 * tf.pow(y, 3))))
        return tf.unstack(x @ ends * tf.cast(mask, tf.float32)[..., None], axis=-1)

    return run


@model(Input((1, 300, 8)))
def long_gru(x: Any) -> Any:
    return layers.TimeDistributed(layers.Dense(4))(layers.GRU(32, return_sequences=True)(x)[:, -3:])


@model(Input((1, 4, 32)))
def unrolled_gru(x: Any) -> Any:
    return layers.Dense(8)(layers.GRU(32, unroll=True)(x))


@model(Input((1, 40, 48, 3), "uint8", 256))
def preprocessed_classifier(pixels: Any) -> Any:
    x = layers.CenterCrop(32, 32)(layers.Rescaling(1 / 255)(pixels))
    x = layers.Normalization(mean=[0.4, 0.5, 0.6], variance=[0.1, 0.2, 0.3])(x)
    return layers.Softmax()(classify(conv(layers.Resizing(20, 20, "nearest")(x), 16)))


@function(Input((1, 2000)))
def cepstrum() -> Builder:
    mel = tf.signal.linear_to_mel_weight_matrix(32, 257, 16000).numpy()
    cosines = tf.signal.dct(tf.eye(32)).numpy()[:, :13]

    def run(wave: tf.Tensor) -> tf.Tensor:
        power = tf.square(tf.abs(tf.signal.stft(wave, 400, 160, pad_end=True)))
        return tf.math.log(power @ mel + 1) @ cosines

    return run
