"""The learning algorithms. To add one, write its file, list it here and give it a preset."""

from typing import Any

from studio.trainers import ga
from studio.trainers.base import Trainer

TRAINERS: dict[str, type[Trainer[Any]]] = {
    "ga": ga.GA,
}
