"""Networks for text and tables."""

from typing import Any

import numpy as np
import tensorflow as tf
from keras import layers

from network_cases.notation import (
    FLOATS,
    KINDS,
    SERIES,
    TOKENS,
    Builder,
    Input,
    encoder,
    function,
    model,
    signatures,
    weights,
)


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


@model(SERIES, Input((1, 5, 32)), kinds=KINDS[:4])
def cross_attention(source: Any, target: Any) -> Any:
    context = layers.AdditiveAttention()([target, source])
    return layers.Dense(32)(layers.Attention()([context, source]))


# The converter gives an int16 SUM the range of its terms. A sum beyond that saturates in nnsl and
# wraps around in TensorFlow Lite, so these inputs are weak enough to stay within it.
@model(SERIES, Input((1, 5, 32)), kinds=("int16",), headroom=20)
def weak_cross_attention(source: Any, target: Any) -> Any:
    return cross_attention(source / 20, target / 20)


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


@model(Input((2, 7), "int32", 3))
def masked_bidirectional_gru(tokens: Any) -> Any:
    embedded = layers.Embedding(3, 16, mask_zero=True)(tokens)
    return layers.Dense(4)(layers.Bidirectional(layers.GRU(16, return_sequences=True))(embedded))


@function(Input((2, 20)), kinds=FLOATS)
def top_k_sampler() -> Builder:
    def run(logits: tf.Tensor) -> tf.Tensor:
        best, tokens = tf.math.top_k(4 * logits, 8)
        is_likely = tf.cumsum(tf.nn.softmax(best), -1, exclusive=True) < 0.9
        picks = tf.random.categorical(tf.where(is_likely, best, -np.inf), 3, seed=1)
        return tf.gather(tokens, picks, batch_dims=1)

    return run


@signatures(prefill=[Input((1, None), "int32", 50)], decode=[Input((1, 1), "int32", 50)])
def prefill_and_decode() -> dict[str, Builder]:
    size = 16
    cache, length = tf.Variable(tf.zeros([2, size, 32])), tf.Variable(0)
    words, places, projection = weights(50, 32), weights(size, 32), weights(32, 96)

    def extend(tokens: tf.Tensor, start: tf.Tensor) -> tf.Tensor:
        end = start + tf.shape(tokens)[1]
        x = tf.gather(words, tokens[0]) + places[start:end]
        query, key, value = tf.split(x @ projection, 3, -1)
        updated = tf.concat([cache[:, :start], tf.stack([key, value]), cache[:, end:]], 1)
        cache.assign(tf.reshape(updated, cache.shape))
        length.assign(end)
        is_past = tf.range(size) <= tf.range(start, end)[:, None]
        scores = tf.where(is_past, tf.matmul(query, cache[0], transpose_b=True), -9.0)
        return tf.matmul(tf.nn.softmax(scores) @ cache[1], words, transpose_b=True)

    def prefill(tokens: tf.Tensor) -> tf.Tensor:
        return extend(tokens, tf.constant(0))

    def decode(token: tf.Tensor) -> tf.Tensor:
        return extend(token, length.read_value())

    prefill.state = [cache, length]  # type: ignore[attr-defined]
    return {"prefill": prefill, "decode": decode}


@function(Input((1, 16)), kinds=FLOATS)
def beam_search() -> Builder:
    words, out = weights(10, 16), weights(16, 10)

    def extend(states: tf.Tensor, scores: tf.Tensor, paths: tf.Tensor) -> list[tf.Tensor]:
        totals = scores[:, None] + tf.nn.log_softmax(4 * states @ out)
        scores, best = tf.math.top_k(tf.reshape(totals, [-1]), 3)
        beams, tokens = best // 10, best % 10
        states = tf.tanh(tf.gather(states, beams) + 3 * tf.gather(words, tokens))
        return [states, scores, tf.concat([tf.gather(paths, beams), tokens[:, None]], 1)]

    def run(x: tf.Tensor) -> list[tf.Tensor]:
        return tf.while_loop(
            lambda _, scores, paths: (scores[0] > -3) & (tf.shape(paths)[1] < 8),
            extend,
            [x, tf.zeros([1]), tf.zeros([1, 0], tf.int32)],
            [tf.TensorShape(shape) for shape in ([None, 16], [None], [None, None])],
        )[1:]

    return run


@function(Input((2, 9), "int64", 2**31), kinds=("float32", "hybrid"))
def hashed_bigrams() -> Builder:
    table = weights(101, 16)

    def run(tokens: tf.Tensor) -> tuple[tf.Tensor, ...]:
        buckets = (tokens[:, 1:] * 1000003 + tokens[:, :-1]) % 101
        embedded = tf.gather(table, buckets)
        return buckets, tf.sort(embedded, 1)[:, 4], tf.argsort(buckets, stable=True)

    return run
