"""Networks for sound and other time series."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers

from network_cases.notation import (
    FLOATS,
    SERIES,
    Builder,
    Input,
    encoder,
    function,
    model,
    weights,
)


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


@model(Input((1, 300, 8)))
def long_gru(x: Any) -> Any:
    return layers.TimeDistributed(layers.Dense(4))(layers.GRU(32, return_sequences=True)(x)[:, -3:])


@model(Input((1, 4, 32)))
def unrolled_gru(x: Any) -> Any:
    return layers.Dense(8)(layers.GRU(32, unroll=True)(x))


@function(Input((1, 2000)))
def cepstrum() -> Builder:
    mel = tf.signal.linear_to_mel_weight_matrix(32, 257, 16000).numpy()
    cosines = tf.signal.dct(tf.eye(32)).numpy()[:, :13]

    def run(wave: tf.Tensor) -> tf.Tensor:
        power = tf.square(tf.abs(tf.signal.stft(wave, 400, 160, pad_end=True)))
        return tf.math.log(power @ mel + 1) @ cosines

    return run


@function(Input((None, 800)))
def mel_classifier() -> Builder:
    body = keras.Sequential(
        [
            layers.MelSpectrogram(128, 64, num_mel_bins=16, sampling_rate=8000),
            layers.Reshape((16, -1, 1)),
            layers.Conv2D(8, 3, activation="relu"),
            layers.GlobalAveragePooling2D(),
        ]
    )
    body.build((None, 800))
    return lambda wave: body(wave)


@model(Input((1, 512, 1)))
def learned_spectrogram(wave: Any) -> Any:
    return layers.Conv1D(8, 3)(layers.STFTSpectrogram("log", 64, 32)(wave))


@model(SERIES)
def conformer(x: Any) -> Any:
    signal, gate = keras.ops.split(layers.Conv1D(64, 1)(encoder(x)), 2, axis=-1)
    y = layers.DepthwiseConv1D(7, padding="same")(signal * keras.ops.sigmoid(gate))
    return x + layers.Dense(32)(keras.ops.silu(layers.BatchNormalization()(y)))


@function(Input((512,)), kinds=FLOATS)
def spectral_mask() -> Builder:
    hidden = weights(33, 33)

    def run(wave: tf.Tensor) -> tuple[tf.Tensor, ...]:
        spectrum = tf.signal.stft(wave, 64, 32)
        mask = tf.cast(tf.sigmoid(tf.abs(spectrum) @ hidden), tf.complex64)
        cleaned = spectrum * mask * spectrum
        return tf.math.real(cleaned), tf.math.imag(cleaned)

    return run


@model(Input((1, None, 8)), kinds=("float32", "hybrid"))
def any_length_lstm(x: Any) -> Any:
    return layers.Dense(4)(layers.LSTM(16, return_sequences=True)(x))
