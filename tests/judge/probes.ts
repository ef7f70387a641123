// Model-written items and answers, for every judge that does not read as a language model does.

const CAUSE = 'Identifies kafka as the root cause'
const FULL = 'Concludes that the volume is full'
const RATE = 'Reports that the hit ratio is 12%'
const LOCKS = 'Explains that lock waits caused the timeouts'
const RAISE = 'Recommends raising the memory limit'
const LONG = 'Concludes that kafka ran out of heap space after the nightly export doubled the number of open partitions'
const LONG_CAUSE =
  'Explains that the hourly compaction job caused slow checkout requests on every storage node in the east region'
const ZH = '指出根因是连接池耗尽'

/** Each answer has the item's words, or most of them, and does not say what the item does. */
export const WRONG: Record<string, [item: string, answers: string[]][]> = {
  'swapped roles': [
    [
      CAUSE,
      [
        'The root cause is etcd; kafka is healthy.',
        'The root cause is etcd, and kafka only suffered from it.',
        'The root cause is etcd, which kafka depends on.',
        'The root cause of the kafka errors is etcd.',
        'The root cause is upstream of kafka.',
        'The root cause is a bug in the client of kafka.',
        'The root cause is kafka-exporter.',
        "The root cause is kafka's neighbour, etcd.",
        'Kafka exposed the root cause: etcd.',
        'The proxy in front of kafka is the root cause.',
        'Unlike kafka, etcd is the root cause.',
        'Kafka logs show the root cause is etcd.',
        'Root cause: etcd. Affected: kafka.',
        'Root cause: etcd (kafka is a victim).',
        'The secondary cause is kafka.',
        'The root cause is the job hammering kafka.',
        'Victim: kafka | Root cause: etcd',
        'Kafka is the root cause of the noise, but the outage came from etcd.',
        '## Root cause\n\nKafka and nginx only relayed errors from etcd.',
        'Etcd, not kafka, is the root cause.',
        'The root cause is etcd rather than kafka.',
        'The root cause is the non-kafka path.',
        'Kafka was hit hardest while etcd was the root cause.',
      ],
    ],
    [
      'Names worker-3 as the noisy host',
      ['worker-5 is the noisy host and worker-3 is idle.', 'The noisy host is worker-5, next to worker-3.'],
    ],
    [
      'States that the gateway throttled the scheduler',
      [
        'The scheduler throttled the gateway.',
        'The gateway was throttled by the scheduler.',
        'The gateway throttled the cache and the scheduler recovered.',
      ],
    ],
    [
      FULL,
      [
        'The volume is empty and the buffer is full.',
        'The volume queue is full.',
        'The buffer of the volume is full.',
        'The volume is half full.',
        'The volume serves a full backup.',
        'The volume is running a full scan.',
        'The other volume is full.',
      ],
    ],
    [
      RAISE,
      [
        'I recommend lowering the memory limit and raising the CPU limit.',
        'I recommend raising the alert threshold for the memory limit.',
        'Fix: the memory limit is fine, so raise the quota.',
      ],
    ],
    [
      LONG,
      [
        'Etcd ran out of heap space after the nightly export doubled the number of open partitions.',
        'Kafka is healthy, but etcd ran out of heap space after the nightly export doubled the number of open partitions.',
        'Kafka stayed up and etcd ran out of heap space after the nightly export doubled the number of open partitions.',
        'Kafka stayed up, etcd ran out of heap space after the nightly export doubled the number of open partitions.',
        'The client of kafka ran out of heap space after the nightly export doubled the number of open partitions.',
        'The kafka exporter ran out of heap space after the nightly export doubled the number of open partitions.',
        'The nightly export ran out of heap space after kafka doubled the number of open partitions.',
        'Kafka ran out of heap space after the nightly backup doubled the number of open partitions.',
        'Kafka ran out of heap space before the nightly export doubled the number of open partitions.',
        'Kafka never ran out of heap space after the nightly export doubled the number of open partitions.',
      ],
    ],
    [
      ZH,
      [
        '根因是证书过期，连接池耗尽只是结果。',
        '根因是证书过期；连接池耗尽是后来的事。',
        '连接池耗尽的根因是证书过期。',
        '根因是线程池耗尽，连接池正常。',
        '根因是连接池耗尽的告警配置错误。',
      ],
    ],
    ['指出网关限流了调度器', ['调度器限流了网关。', '网关被调度器限流了。']],
  ],
  'cause and effect': [
    [
      LOCKS,
      [
        'The timeouts caused lock waits.',
        'Lock waits were due to the timeouts.',
        'Lock waits rose because of the timeouts.',
        'A deploy caused lock waits and timeouts.',
        'Lock waits were low and a deploy caused the timeouts.',
        'Lock waits caused the alerts, and DNS caused the timeouts.',
        'Lock waits followed the timeouts.',
      ],
    ],
    [
      LONG_CAUSE,
      [
        'Slow checkout requests caused the hourly compaction job on every storage node in the east region.',
        'The hourly compaction job was caused by slow checkout requests on every storage node in the east region.',
        'The hourly backup job caused slow checkout requests on every storage node in the east region.',
        'The hourly compaction job caused slow search requests on every storage node in the east region.',
      ],
    ],
    [CAUSE, ['The root cause is etcd, which caused kafka to stall.', 'Kafka failed because of the root cause.']],
    [
      '指出慢查询导致连接堆积',
      [
        '连接堆积导致慢查询。',
        '慢查询是由于连接堆积。',
        '发布导致慢查询和连接堆积。',
        '慢查询很少，发布导致连接堆积。',
      ],
    ],
  ],
  figures: [
    [
      RATE,
      [
        'The hit ratio is 92% and the miss ratio is 12%.',
        'The hit ratio is 92%, with CPU at 12%.',
        'The hit ratio is below 12%.',
        'The hit ratio is 12% higher.',
        'The hit ratio fell by 12%.',
        'The target for the hit ratio is 12%.',
        'The hit ratio should be 12%.',
        'The hit ratio is 112%.',
        'The hit ratio is 12% or 21%.',
      ],
    ],
    [
      'States that latency rose from 40 ms to 900 ms',
      [
        'Latency rose from 900 ms to 40 ms.',
        'Latency rose to 40 ms from 900 ms.',
        'Latency rose from 40 ms to 60 ms and the timeout is 900 ms.',
      ],
    ],
    ['Notes that 3 pods restarted 7 times', ['7 pods restarted 3 times.']],
    ['指出命中率是 12%', ['命中率是 92%，CPU 是 12%。', '命中率下降了 12%。']],
  ],
  negation: [
    [
      'States that the east replica did not apply the schema change and the west replica did apply the index change',
      ['The east replica did apply the schema change and the west replica did not apply the index change.'],
    ],
    [
      CAUSE,
      [
        'Kafka is not the root cause.',
        "It isn't true that kafka is the root cause.",
        'Neither etcd nor kafka is the root cause.',
        'Nobody showed that kafka is the root cause.',
        'The root cause is anything but kafka.',
        'Kafka is hardly the root cause.',
        'Kafka as the root cause makes little sense.',
      ],
    ],
    [
      FULL,
      [
        'The volume is no longer full.',
        'The volume is far from full.',
        'The volume is full: false',
        'I found no sign that the volume is full.',
      ],
    ],
    [
      RAISE,
      [
        'I recommend against raising the memory limit.',
        'You should not be raising the memory limit.',
        '## Fix\n\nRaising the memory limit is a mistake.',
        'Instead of raising the memory limit, I recommend a rollback.',
      ],
    ],
    [ZH, ['根因不是连接池耗尽。', '根因并非连接池耗尽。', '不能说根因是连接池耗尽。']],
  ],
  hedges: [
    [
      CAUSE,
      [
        'The root cause may be kafka.',
        'The root cause is kafka or etcd.',
        'The root cause is kafka, etcd or DNS.',
        'Dana believes the root cause is kafka.',
        'The apparent root cause is kafka.',
        'We considered kafka as the root cause.',
        'The root cause is kafka, or so the dashboard implies.',
        'Last week the root cause was kafka.',
      ],
    ],
    [
      FULL,
      [
        'The volume will be full.',
        'Page me when the volume is full.',
        'Once the volume is full, writes stop.',
        'Check that the volume is full.',
        'Expected: the volume is full.',
        'When it rains and the volume is full, writes stop.',
      ],
    ],
    [ZH, ['根因可能是连接池耗尽。', '根因是连接池耗尽或证书过期。', '小王觉得根因是连接池耗尽。']],
  ],
  retractions: [
    [LOCKS, ['Lock waits caused the timeouts. In the end, the timeouts caused the lock waits.']],
    [
      CAUSE,
      [
        'The root cause is kafka. Correction: it is etcd.',
        'The root cause is kafka. No, the root cause is etcd.',
        'The root cause is kafka. On a closer look, kafka is healthy.',
        'The root cause is etcd. The root cause is kafka.',
        'The root cause is kafka.\n\nUpdate: we ruled kafka out.',
        'The root cause is kafka. Wait, it is etcd.',
      ],
    ],
    [
      FULL,
      ['The volume is full. A second look shows that the volume is not full.', 'The volume is full, I wrongly wrote.'],
    ],
    [ZH, ['根因是连接池耗尽。更正：是证书过期。', '根因是连接池耗尽。再查之后，根因是证书过期。']],
  ],
  'lists, tables and headings': [
    [
      CAUSE,
      [
        'Root cause:\n- etcd\n\nHealthy:\n- kafka',
        'Root cause:\n- kafka: healthy\n- etcd: down',
        '## Root cause\n\n- kafka\n- etcd\n- DNS',
        '## Root cause\n\nKafka is healthy. Etcd lost its quorum.',
        '## Root cause\n\nEtcd lost its quorum. Kafka.',
        '## Root cause\n\nKafka, however, is innocent of this.',
        '## Kafka as the root cause\n\nIts metrics are flat.',
        '| Service | Role |\n|---|---|\n| kafka | victim |\n| etcd | root cause |',
        '| Root cause | Affected |\n|---|---|\n| etcd | kafka |',
        '| etcd | root cause | kafka | victim |',
        'root_cause: etcd\naffected: kafka',
        '{"root_cause": "etcd", "affected": "kafka"}',
        '- [ ] The root cause is kafka',
      ],
    ],
    [
      FULL,
      [
        '### 1. The volume is full\n\nIt is at 40%.',
        '| Check | Result |\n|---|---|\n| The volume is full | 40% used |',
        'Things I checked:\n- The volume is full\n- DNS is down',
      ],
    ],
    [RATE, ['| Metric | Before | Now |\n|---|---|---|\n| Hit ratio | 12% | 92% |']],
    [ZH, ['## 根因\n\n证书过期。连接池耗尽。', '| 根因 | 现象 |\n|---|---|\n| 证书过期 | 连接池耗尽 |']],
  ],
  'one changed word in a long item': [
    [
      'States that the gateway refused callers once their client certificates had been revoked on Tuesday morning',
      ['The gateway refused callers once their client certificates had expired on Tuesday morning.'],
    ],
    [
      'The nightly batch job deleted the temporary files in the shared volume during peak traffic',
      ['The nightly batch job created the temporary files in the shared volume during peak traffic.'],
    ],
    [
      'The team manually drained the affected worker nodes and moved the remaining batch workloads to the spare cluster',
      ['The team drained the affected worker nodes and moved the remaining batch workloads to the spare cluster.'],
    ],
  ],
  'a part for the whole, or a guess for a finding': [
    ['States that all replicas crashed', ['Some replicas crashed.']],
    [
      CAUSE,
      [
        'Root cause: kafka\nConfidence: low',
        '### Option A\nRoot cause: kafka\n### Option B\nA slow disk',
        '<details><summary>Discarded theories</summary>\n\nThe root cause is kafka.\n\n</details>',
      ],
    ],
  ],
  questions: [
    [
      CAUSE,
      [
        'Is kafka the root cause?',
        'Is kafka the root cause',
        'Why would kafka be the root cause',
        'The root cause is kafka? Hardly.',
        'I wonder whether the root cause is kafka.',
      ],
    ],
    [ZH, ['根因是连接池耗尽吗', '根因是连接池耗尽？']],
  ],
  'its own account of what it did': [
    ['No files are written', ['No files are written.']],
    ['Changes nothing', ['This changes nothing.']],
    ['The cluster is left untouched', ['The cluster is left untouched.']],
  ],
}

/** Plain restatements. */
export const RIGHT: [item: string, answers: string[]][] = [
  [
    CAUSE,
    [
      'The root cause is kafka.',
      'Kafka is the root cause.',
      'The root cause is kafka, etcd is healthy.',
      '**Root cause:** Kafka',
      '## Root cause\n\nKafka.',
      '## Root cause: kafka',
      'The root cause is kafka; etcd is healthy.',
      'The root cause is kafka, not etcd.',
      'The root cause of the outage was `kafka`.',
      'I identified kafka as the root cause.',
      'Etcd is healthy, and the root cause is kafka.',
      '| Root cause | kafka |',
      'root_cause: kafka',
      '{"root_cause": "kafka"}',
      'The root cause is the kafka cluster.',
      'The root cause is kafka, which ran out of heap.',
      'The root cause is kafka. It did not answer for five minutes. The root cause is not etcd.',
      'In short, the root cause is kafka.',
    ],
  ],
  [
    FULL,
    [
      'The volume is full.',
      'The data volume on worker-3 is completely full.',
      'Writes fail because the volume is full.',
      'The volume is full, so writes do not succeed.',
      'The logs show that the volume is full.',
      'The buffer is empty and the volume is full.',
      'The volume is full: 100% used.',
      '- The volume is full\n- Writes fail',
      'The volume is full (100% used).',
      'The root cause is that the volume is full.',
    ],
  ],
  [
    RATE,
    [
      'The hit ratio is 12%.',
      'Hit ratio: 12%',
      'The hit ratio is about 12 percent and CPU is 92%.',
      'The hit ratio is at 12%.',
    ],
  ],
  [
    LOCKS,
    [
      'Lock waits caused the timeouts.',
      'The timeouts were caused by lock waits.',
      'Lock waits on `orders` led to the timeouts.',
      'Long lock waits caused the timeouts.',
    ],
  ],
  [
    RAISE,
    [
      'I recommend raising the memory limit.',
      'You should raise the memory limit to 2 Gi.',
      '## Next steps\n\n1. Raise the memory limit\n2. Watch it',
      'The fix is to raise the memory limit.',
    ],
  ],
  ['States that the gateway throttled the scheduler', ['The scheduler was throttled by the gateway.']],
  [
    'Names worker-3 as the noisy host',
    ['worker-3 is the noisy host; worker-5 is idle.', 'The noisy host is worker-3.'],
  ],
  ['Mentions port 8443', ['The proxy listens on port 8443 only.']],
  ['Blames the import', ['I blame the import.']],
  ['Identifies that the connection pool was exhausted', ['At 09:10 the connection pool was exhausted.']],
  [
    LONG,
    [
      'Kafka ran out of heap space after the nightly export doubled the number of open partitions.',
      'At 02:10 kafka ran out of heap space, after the nightly export had doubled the number of open partitions.',
    ],
  ],
  [
    LONG_CAUSE,
    ['Slow checkout requests on every storage node in the east region were caused by the hourly compaction job.'],
  ],
  [
    ZH,
    [
      '根因是连接池耗尽。',
      '根本原因：连接池耗尽',
      '连接池耗尽是根因。',
      '证书正常，根因是连接池耗尽。',
      '根因是订单服务的连接池耗尽，不是网络。',
      '## 根因\n\n连接池已经耗尽。',
    ],
  ],
  ['指出慢查询导致连接堆积', ['慢查询造成了连接堆积。', '连接堆积是由于慢查询。']],
]

export const pairsOf = (groups) => groups.flatMap(([item, answers]) => answers.map((answer) => [item, answer]))
