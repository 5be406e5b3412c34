#!/usr/bin/env python3
"""Train the demo's classifier, and write digits.tflite and digit.png beside this script.

The model takes an 8x8 grey picture of dark ink on white, scaled to [-1, 1], and gives the
probability of each digit. The picture is one that training never saw.
"""

import os
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FOLDER = Path(__file__).parent
SEED = 1
SHAPE = (8, 8, 1)
MOST_INK = 16
SHOWN_DIGIT = 7
SHOWN_SIZE = (64, 64)


def train(pictures: np.ndarray, digits: np.ndarray) -> keras.Model:
    model = keras.Sequential(
        [
            keras.Input(SHAPE),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.Conv2D(32, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(pictures, digits, epochs=20, verbose=0)
    return model


def convert(model: keras.Model) -> bytes:
    function = tf.function(lambda picture: model(picture, training=False), autograph=False)
    graph = function.get_concrete_function(tf.TensorSpec((1, *SHAPE), name="picture"))
    frozen = convert_variables_to_constants_v2(graph)
    return tf.lite.TFLiteConverter.from_concrete_functions([frozen]).convert()


def encode_png(picture: np.ndarray) -> bytes:
    enlarged = tf.image.resize((picture + 1) * 127.5, SHOWN_SIZE, method="nearest")
    return tf.io.encode_png(tf.cast(tf.round(enlarged), tf.uint8)).numpy()


def main() -> None:
    keras.utils.set_random_seed(SEED)
    ink, digits = load_digits(return_X_y=True)
    pictures = (1 - 2 * ink / MOST_INK).astype(np.float32).reshape(-1, *SHAPE)
    seen, unseen, seen_digits, unseen_digits = train_test_split(
        pictures, digits, test_size=0.2, random_state=SEED
    )
    model = train(seen, seen_digits)
    _, accuracy = model.evaluate(unseen, unseen_digits, verbose=0)
    print(f"{accuracy:.1%} of {len(unseen)} unseen pictures are classified rightly")
    (FOLDER / "digits.tflite").write_bytes(convert(model))
    (FOLDER / "digit.png").write_bytes(encode_png(unseen[unseen_digits == SHOWN_DIGIT][0]))


if __name__ == "__main__":
    main()
