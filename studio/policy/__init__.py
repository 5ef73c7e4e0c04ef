"""Policies: immutable maps from an observation to an action. Each kind has a file, listed here."""

from studio.network import MAX_LAYERS, MAX_WEIGHTS, Layer, Shape
from studio.policy.base import INPUTS, Drawing, Policy
from studio.policy.graph import GraphPolicy
from studio.policy.heuristic import Heuristic
from studio.policy.neural import NetworkPolicy, Population
from studio.policy.stochastic import GaussianPolicy, SoftmaxPolicy
from studio.policy.table import Table

Layered = NetworkPolicy | GraphPolicy
"""The policies that kernels fly, ONNX holds, and some trainer can continue from."""

__all__ = [
    "INPUTS",
    "MAX_LAYERS",
    "MAX_WEIGHTS",
    "Drawing",
    "GaussianPolicy",
    "GraphPolicy",
    "Heuristic",
    "Layer",
    "Layered",
    "NetworkPolicy",
    "Policy",
    "Population",
    "Shape",
    "SoftmaxPolicy",
    "Table",
]
