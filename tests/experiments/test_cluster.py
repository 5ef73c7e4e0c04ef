"""Dask, on a loopback cluster that the test starts."""

import psutil
import pytest

from studio.experiments import cluster
from studio.experiments.design import Design
from studio.experiments.experiment import Experiment
from studio.experiments.training import train_experiment

distributed = pytest.importorskip("distributed")


def test_two_workers_of_which_one_is_killed_give_the_local_result(
    tiny, fingerprint, monkeypatch, tmp_path
):
    monkeypatch.setattr(cluster, "STINT_SECONDS", 0.0)  # so that runs travel in mid-training
    design = Design(tiny(iterations=4).settings() | {"start_from": "ga"}, {"population": [4, 6]}, 2)
    local, remote = Experiment.create(design), Experiment.create(design)
    list(train_experiment(local.folder))
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as dask,
    ):
        victims = [psutil.Process(dask.workers[0].pid)]
        for status in train_experiment(remote.folder, cluster=dask.scheduler_address):
            if status.training and victims:
                victims.pop().kill()
    assert not victims
    pairs = zip(*(Experiment.open(each.folder).cells for each in (local, remote)), strict=True)
    for ours, theirs in pairs:
        assert ours.result.metrics == theirs.result.metrics != {}
        assert fingerprint(ours.run) == fingerprint(theirs.run)
