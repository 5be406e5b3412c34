"""Networks for pictures and video."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from network_cases.notation import (
    KINDS,
    PICTURE,
    Builder,
    Input,
    classify,
    conv,
    encoder,
    function,
    model,
    weights,
)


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


@model(Input((1, 40, 48, 3), "uint8", 256))
def preprocessed_classifier(pixels: Any) -> Any:
    x = layers.CenterCrop(32, 32)(layers.Rescaling(1 / 255)(pixels))
    x = layers.Normalization(mean=[0.4, 0.5, 0.6], variance=[0.1, 0.2, 0.3])(x)
    return layers.Softmax()(classify(conv(layers.Resizing(20, 20, "nearest")(x), 16)))


@function(Input((1, 8, 8, 3)))
def variational_autoencoder() -> Builder:
    encode, decode = weights(192, 14), weights(7, 192)

    def run(x: tf.Tensor) -> tf.Tensor:
        mean, spread = tf.split(tf.reshape(x, [1, -1]) @ encode, 2, 1)
        code = mean + tf.exp(spread / 2) * tf.random.normal(tf.shape(mean), seed=1)
        return tf.sigmoid(tf.nn.dropout(code, 0.2, seed=2) @ decode)

    return run


@function(Input((1, 12, 12, 3)), Input((1, 12, 12, 2)))
def flow_warp() -> Builder:
    grid = np.indices((12, 12)).transpose(1, 2, 0).astype(np.float32)

    def run(picture: tf.Tensor, flow: tf.Tensor) -> tf.Tensor:
        points = tf.clip_by_value(grid + 3 * flow, 0, 10.99)
        corner = tf.floor(points)
        near = 1 - (points - corner)
        return sum(
            tf.gather_nd(picture, tf.cast(corner, tf.int32) + step, batch_dims=1)
            * tf.reduce_prod(tf.abs(step - near), -1, keepdims=True)
            for step in ([0, 0], [0, 1], [1, 0], [1, 1])
        )

    return run


@function(PICTURE, kinds=KINDS[:4])
def quantization_aware() -> Builder:
    first, second = weights(3, 3, 3, 4), weights(3, 3, 4, 1)
    rounded = tf.quantization.fake_quant_with_min_max_args
    by_channel = tf.quantization.fake_quant_with_min_max_vars_per_channel
    limits = np.array([0.5, 1, 1.5, 2], np.float32)

    def run(x: tf.Tensor) -> tf.Tensor:
        kernel = by_channel(first, -limits, limits, narrow_range=True)
        x = rounded(tf.nn.relu(tf.nn.conv2d(rounded(x, -1, 1), kernel, 2, "SAME")), 0, 8)
        kernel = rounded(second, -2, 2, narrow_range=True)
        return rounded(tf.nn.depthwise_conv2d(x, kernel, [1] * 4, "SAME"), -12, 12)

    return run
