import type { Difference } from './compare.ts'

interface Intended {
  why: string
  trials: string[]
  kinds: string[]
  /** Where the change touches only some of the trials' samples. */
  samples?: string[]
}

const each = (change: string, names: string) =>
  names.split(/\s+/).map((name) => `${change} ${name}`)

/** Where this checkout is meant to differ from the earlier release. */
export const INTENDED: Intended[] = [
  {
    why: 'An extracted value is trimmed, as in Splunk',
    trials: ['netfilter routes'],
    kinds: ['changed FLAGS'],
  },
  {
    why: 'A rename by expression edits a JSON event, where it added a copy',
    trials: ['function rename by expression'],
    kinds: ['event', 'lost ip'],
    samples: ['object'],
  },
  {
    why: 'Numerify edits a JSON event, where it added copies',
    trials: ['function numerify'],
    kinds: ['event', ...each('lost', 'status bytes card')],
    samples: ['object'],
  },
  {
    why: 'Flatten edits a JSON event, where it added copies',
    trials: ['function flatten'],
    kinds: [
      'event',
      ...each('lost', 'pod_name pod_labels_app pod_labels_tier'),
      ...[0, 1, 2].flatMap((item) => each('lost', `items_${item}_id items_${item}_price`)),
    ],
    samples: ['nested', 'object'],
  },
  {
    why: 'Foldkeys edits a JSON event, where it added a copy',
    trials: ['function foldkeys'],
    kinds: ['event', 'lost net.peer'],
    samples: ['nested'],
  },
  {
    why: 'Numerify reads a column whose name starts with two underscores, as it is plain data',
    trials: ['cribl-windows-events routes', 'cribl-windows-events Perfmon'],
    kinds: each(
      'changed',
      `__Processor_Time __User_Time __Privileged_Time __DPC_Time __Interrupt_Time
      __Idle_Time __C1_Time __C2_Time __C3_Time __Committed_Bytes_In_Use
      __Disk_Time __Disk_Read_Time __Disk_Write_Time __Free_Space`,
    ),
    samples: ['dw9xld.json'],
  },
  {
    why: 'A mask finds its field in JSON text that was not parsed',
    trials: ['function mask a key of JSON'],
    kinds: ['event'],
    samples: ['json'],
  },
  {
    why: "A mask's wildcards look to any depth",
    trials: ['cribl-knowledge-pack routes', 'cribl-knowledge-pack Mask_Multiple_Wildcard_Fields'],
    kinds: ['event'],
    samples: ['r1eFh4.json'],
  },
  {
    why: 'Grok reads an access line whose user has an accent',
    trials: ['function grok', 'function serde grok'],
    kinds: 'clientip ident auth timestamp verb request httpversion response bytes referrer agent'
      .split(' ')
      .map((name) => `added ${name}`),
    samples: ['access'],
  },
  {
    why: 'Quotes around only a part of a cell stay in its value',
    trials: ['function serde csv', 'function serde delim'],
    kinds: ['level', 'src_ip', 'user', 'method', 'path', 'status', 'bytes', 'card', 'message'].map(
      (name) => `changed ${name}`,
    ),
    samples: ['json', 'object'],
  },
  {
    why: 'JSON with unescaped quotes has its fields',
    trials: ['cribl-windows-events routes', 'cribl-windows-events WindowsClassicEvents'],
    kinds: ['event'],
    samples: ['UChiMU.json'],
  },
  {
    why: 'XML is read although text follows it',
    trials: ['cribl-splunk-forwarder-windows-classic-events-to-json XML_Messages'],
    kinds: ['event'],
    samples: ['KGZguh.json'],
  },
  {
    why: 'A comma between brackets no longer ends a value',
    trials: ['cribl-linux-events routes', 'cribl-linux-events linux_filesystem_logs'],
    kinds: ['event'],
    samples: ['L0W0yL.json', '(on closing)'],
  },
]

export const explains = (
  { trials, kinds, samples }: Intended,
  { trial, kind, sample }: Difference,
) => trials.includes(trial) && kinds.includes(kind) && (samples?.includes(sample) ?? true)
