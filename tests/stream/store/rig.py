"""The worker's parts in the test's own process and at its pace, on real Redis. Records are handed straight in."""

import json
import time

from competencerank import Ranker, Settings
from competencerank.window.bounds import window_length
from competencerank_stream.backends.kafka_redis.ingest.batches import Batcher
from competencerank_stream.backends.kafka_redis.ingest.records import Record, Records
from competencerank_stream.backends.kafka_redis.scoring.compaction import Compactor
from competencerank_stream.backends.kafka_redis.scoring.follower import Follower
from competencerank_stream.backends.kafka_redis.store.blocks import Buckets
from competencerank_stream.backends.kafka_redis.store.lease import Lease, Scrubbed
from competencerank_stream.backends.kafka_redis.store.membership import Membership
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.kafka_redis.store.scripts import Database
from competencerank_stream.backends.kafka_redis.store.settings import SharedSettings
from competencerank_stream.backends.kafka_redis.store.views import StoredView
from competencerank_stream.backends.kafka_redis.store.writer import BlockWriter, Span


class Rig:
    def __init__(self, connection, window="1d", lease=600_000):
        self.window, self.database = window, Database(connection)
        shared_settings = SharedSettings(
            window=window, interval=1000, top=100, by="competence_plus", max_feeds=1000, scoring=Settings()
        )
        self.member = Membership(self.database, shared_settings, ["ingest", "score"], lease)
        self.member.report()
        self.writer, self.redis = BlockWriter(self.database), self.database.client

    def prepare(self, values):
        state = self.member.state()
        start, now = state.offsets.get(0, 0), int(time.time() * 1000)
        records = Records.of([Record(value, 0, offset, now) for offset, value in enumerate(values, start)])
        return state, *Batcher(self.member).prepare(state, {0: Span(start, start + len(records), now)}, {0: records})

    def ingest(self, events):
        state, batch, rejected = self.prepare([json.dumps(event).encode() for event in events])
        assert not rejected
        self.writer.commit(state, batch)

    def claim(self):
        self.writer.admit(self.member.state(), ["default"], 1)
        return Lease.claim(self.member, self.member.state(), "default")


class Scorer:
    def __init__(self, rig, lease=None):
        self.lease = lease or rig.claim()
        self.view = StoredView(self.lease, "default")
        self.ranker = Ranker.live(rig.window, feed="default")
        self.compactor = Compactor(self.lease, Buckets(window_length(rig.window)))
        self.follower = Follower(self.lease, self.compactor, Store(rig.database.connection, rig.database), ["default"])

    def board(self):
        for events, _ in self.follower.read(self.lease.latest()):
            self.ranker.add(events)
        return self.ranker.board(100)

    def tidy(self):
        done = Scrubbed(self.follower.position, "")
        self.compactor.work(done.block, done, 60)
        while self.compactor.is_busy or self.lease.scrubbed != done:
            self.compactor.work(done.block, done, 60)
