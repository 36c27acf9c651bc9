import { describe, expect, setDefaultTimeout, test } from 'bun:test'
import { join } from 'node:path'
import { WINDOWS_FORMATS } from '../../bench/traffic/windows-formats.ts'
import { reportLines } from '../../src/cli/volume/table.ts'
import { admin, EDIT_TOKEN, startAdmin } from '../console/support.ts'
import { pipeline } from '../functions/support.ts'
import { folderWith, RAW, runCli } from '../support/collector.ts'

setDefaultTimeout(120_000)

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const stamp = (at) => new Date(Date.UTC(2026, 0, 1) + at * 250).toISOString()
const json = (object) => JSON.stringify(object)
/** JSON is YAML too. */
const rule = (title, detection, more = {}) =>
  json({ title, id: title, author: 'A', detection, ...more })
const selecting = (title, selection, more) =>
  rule(title, { selection, condition: 'selection' }, more)
const piped = (functions, more = {}) => ({
  pipelines: [{ id: 'p', conf: { functions } }],
  routes: [{ pipeline: 'p', output: 'siem' }],
  destinations: [{ id: 'siem', type: 'stdout' }],
  ...more,
})

async function volume(lines, { rules, config, flags = ['--json'] } = {}) {
  using folder = folderWith({
    'sample.log': lines.join('\n'),
    ...(rules && { 'rules/all.yml': rules.join('\n---\n') }),
    ...(config && { 'config.json': config }),
  })
  const run = (...args) => runCli(args, { cwd: folder.path })
  const given = [...(config ? ['--config', 'config.json'] : rules ? ['--rules', 'rules'] : [])]
  const { stdout, stderr, code } = await run('volume', 'sample.log', ...given, ...flags)
  if (!flags.includes('--json')) return { stdout, stderr, code }
  expect(stderr).toBe('')
  const analysis = JSON.parse(stdout)
  folder.write('pasted.json', piped(analysis.combined.steps))
  const preview = await run('preview', 'sample.log', '--config', 'pasted.json', '--json')
  expect(preview.code).toBe(0)
  return {
    ...analysis,
    after: preview.stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  }
}

const kindsOf = (cuts) => cuts.map(({ kind }) => kind).sort()
const lostOf = ({ lostAlerts }) => lostAlerts.map(({ rule, count }) => [rule.title, count])

const TEXT = times(200, (at) => [
  `${stamp(at)} DEBUG cache lookup finished for key k${at} in shard ${at % 7}`,
  `${stamp(at)} WARN the disk is nearly full on volume one`,
  `${stamp(at)} INFO served page number ${at} to client 10.0.0.${at}`,
  `${stamp(at)} ERROR payment ${at} was declined by the bank`,
]).flat()

describe.concurrent('volume', () => {
  test('ranks patterns of text, and drops, suppresses and samples all but errors', async () => {
    const { sample, patterns, cuts, after } = await volume(TEXT)
    expect(sample).toEqual({ events: 800, bytes: TEXT.join('').length })
    const debug = TEXT.filter((line) => line.includes('DEBUG')).join('').length
    expect(patterns[0]).toMatchObject({ events: 200, bytes: debug })
    expect(kindsOf(cuts)).toEqual(['drop', 'sample', 'suppress'])
    expect(cuts[0]).toMatchObject({ kind: 'drop', savedBytes: debug, removedEvents: 200 })
    const levels = Map.groupBy(after, ({ _raw }) => _raw.split(' ')[1])
    expect(Object.fromEntries(Array.from(levels, ([level, all]) => [level, all.length]))).toEqual({
      WARN: 1,
      INFO: 20,
      ERROR: 200,
    })
  })

  test('sampling spares the failed requests among the others', async () => {
    const { after } = await volume(
      times(
        100,
        (at) =>
          `10.0.0.${at} - - [01/Jan/2026:00:00:00 +0000] "GET /a/${at} HTTP/1.1" ${at < 10 ? 503 : 200} 12`,
      ),
    )
    expect(after.map(({ _raw }) => _raw.split(' ').at(-2))).toEqual([
      ...Array(10).fill('503'),
      ...Array(9).fill('200'),
    ])
  })

  test('edits JSON, and the pasted steps save what it says', async () => {
    const lines = times(40, (at) => {
      const [user, path] = [`user${at}`, `/it's/${at}`]
      const help = 'This event is written whenever a request could not be served.'
      return `{"level":"error","n":1.10,"user":"${user}","who":{"user.name":"${user}"},"path":"${path}","tag":"","note":"It broke. ${help}","@version":"1"}`
    })
    const { cuts, combined, fields, after, sample } = await volume(lines)
    expect(fields[0].name).toBe('note')
    expect(kindsOf(cuts)).toEqual(['boilerplate', 'boilerplate', 'empty', 'repeated'])
    expect(after[3]._raw).toBe(
      `{"level":"error","n":1.10,"user":"user3","who":{},"path":"/it's/3","note":"It broke."}`,
    )
    expect(sample.bytes - combined.savedBytes).toBe(after.map(({ _raw }) => _raw).join('').length)
  })

  test('leaves the time of JSON that came as text, and the points of metrics', async () => {
    const events = times(40, (at) => [
      { _time: at, _raw: json({ level: 'error', born: stamp(0), n: `n${at}`, tag: '' }) },
      { _time: at, _raw: 'metric', 'metric_name:requests': at },
    ]).flat()
    const { stdout } = await volume([json(events)], { flags: ['--events', '--steps'] })
    using folder = folderWith({ 'c.json': piped(JSON.parse(stdout)), events: json(events) })
    const flags = ['--events', '--config', 'c.json', '--json']
    const preview = await runCli(['preview', 'events', ...flags], { cwd: folder.path })
    const after = preview.stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(after[0]._raw).not.toContain('tag')
    expect(after.map(({ _time }) => _time)).toEqual(events.map(({ _time }) => _time))
  })

  test('edits key=value text and keeps its other words', async () => {
    const { after } = await volume(
      times(
        40,
        (at) =>
          `<13>fw: action=deny src=10.0.0.${at} nat= note="x nat=- y=1" origin=10.0.0.${at} user=- port=${at}`,
      ),
    )
    expect(after[7]._raw).toBe('<13>fw: action=deny src=10.0.0.7 note="x nat=- y=1" port=7')
  })

  test('sums flows', async () => {
    const { cuts, after, sample } = await volume(
      times(
        100,
        (at) =>
          `${stamp(at)} action=allow proto=${at % 2 ? 'tcp' : 'udp'} port=${2000 + at} bytes=10`,
      ),
    )
    expect(kindsOf(cuts)).toEqual(['aggregate'])
    expect(after).toMatchObject([
      { proto: 'udp', count: 50, bytes_sum: 500 },
      { proto: 'tcp', count: 50, bytes_sum: 500 },
    ])
    const sent = after.map(({ _time, ...fields }) => json(fields)).join('')
    expect(sample.bytes - cuts[0].savedBytes).toBe(sent.length)
  })

  test('leaves what rules read, also where the sample has no alert to lose', async () => {
    const event = (n, user) => ({ level: 'error', n, user, tag: '', to: [{ id: n, name: '' }] })
    const rules = [selecting('Nobody', { user: '-', 'to.name': '' })]
    const { combined } = await volume(
      times(20, (at) => json(event(at, `u${at}`))),
      { rules },
    )
    using folder = folderWith({ 'c.json': piped(combined.steps), later: json(event(1, '-')) })
    const flags = ['--config', 'c.json', '--json']
    const { stdout } = await runCli(['preview', 'later', ...flags], { cwd: folder.path })
    expect(JSON.parse(stdout)._raw).toBe(json({ ...event(1, '-'), tag: undefined }))

    const config = piped([
      { id: 'sigma', conf: { rules: ['rules'] } },
      { id: 'serde', conf: { type: 'kvp' } },
    ])
    const pairs = times(20, (at) => `error user=u${at} port=p${at} n=${at}`)
    const { cuts } = await volume(pairs, { rules, config })
    expect(cuts.flatMap(({ steps }) => steps.flatMap(({ conf }) => conf.remove))).toEqual([
      'port',
      'n',
    ])
  })

  const windows = (at, data) => ({
    id: 1,
    channel: 'Microsoft-Windows-Sysmon/Operational',
    provider: 'Microsoft-Windows-Sysmon',
    computer: 'ws1',
    time: stamp(at),
    recordId: at,
    data,
  })
  const PROCESSES = { logsource: { product: 'windows', category: 'process_creation' } }

  test.each(['xml', 'evtx', 'flat'])(
    'spares the hits and the fields of rules in %s',
    async (format) => {
      const lines = times(100, (at) =>
        WINDOWS_FORMATS[format](
          windows(at, { Image: `C:\\app${at}.exe`, Company: '-', TerminalSessionId: '-' }),
        ),
      ).map((event) => (format === 'xml' ? event : json(event)))
      const rules = [selecting('Odd', { 'Image|endswith': 'app42.exe', Company: '-' }, PROCESSES)]
      const { patterns, cuts, combined, after } = await volume(lines, { rules })
      expect(patterns).toMatchObject([{ pattern: expect.stringContaining('EventID=1') }])
      expect(cuts[0]).toMatchObject({ kind: 'sample', readers: { events: [{ title: 'Odd' }] } })
      expect(combined.lostAlerts).toEqual([])
      const hits = after.filter(({ sigma }) => sigma)
      expect(hits.map(({ _raw }) => _raw)).toEqual([
        expect.stringMatching(/^(?!.*Terminal).*app42.*Company/),
      ])
    },
  )

  test('withholds a cut that loses an alert, also of a log source that nothing maps', async () => {
    const rules = [selecting('Key', ['key k42 '], { logsource: { product: 'shop' } })]
    const { withheld, after } = await volume(TEXT, { rules })
    expect(withheld.map((cut) => [cut.kind, lostOf(cut), cut.lostAlerts[0].events])).toEqual([
      ['drop', [['Key', 1]], [169]],
      ['sample', [['Key', 1]], [169]],
    ])
    expect(after.filter(({ _raw }) => _raw.includes('DEBUG'))).toHaveLength(200)
  })

  test('withholds a cut that is harmless alone, but not after another', async () => {
    const lines = times(20, (at) =>
      json({
        level: 'error',
        n: at,
        note: 'Bad. This sentence only tells about the evil that it was.',
        '@version': 'evil'.slice(0, 3),
      }),
    )
    const { cuts, withheld, combined } = await volume(lines, {
      rules: [selecting('Either', ['evi'])],
    })
    expect(cuts.map(({ removedFields }) => removedFields)).toEqual([['note']])
    expect(withheld.map((cut) => [cut.removedFields, lostOf(cut)])).toEqual([
      [['@version'], [['Either', 20]]],
    ])
    expect(combined.lostAlerts).toEqual([])
  })

  const burst = (gte, more = {}) => [
    selecting('Full', ['nearly full'], { name: 'full', ...more }),
    json({
      title: 'Burst',
      id: 'burst',
      correlation: {
        type: 'event_count',
        rules: ['full'],
        timespan: '5m',
        condition: { gte },
      },
    }),
  ]

  test('spares what a correlation counts, also where the sample has none of it', async () => {
    const line = (at, word) => `${stamp(at)} DEBUG the disk number ${at} is nearly ${word}`
    const { cuts, combined } = await volume([...times(50, (at) => line(at, `w${at}`)), 'other'], {
      rules: burst(9),
    })
    expect(kindsOf(cuts)).toEqual(['drop'])
    const [marking, ...steps] = combined.steps
    using folder = folderWith({
      'rules/all.yml': burst(9).join('\n---\n'),
      'c.json': piped([{ ...marking, conf: { rules: ['rules'] } }, ...steps]),
      later: [line(1, 'full'), line(2, 'empty')].join('\n'),
    })
    const flags = ['--config', 'c.json', '--json']
    const { stdout } = await runCli(['preview', 'later', ...flags], { cwd: folder.path })
    expect(JSON.parse(stdout)._raw).toBe(line(1, 'full'))
  })

  test('withholds the cuts of what an unmapped correlation counts, whether or not it fires', async () => {
    const unmapped = { logsource: { product: 'shop' } }
    const fired = await volume(TEXT, { rules: burst(200, unmapped) })
    expect(fired.rules.unmappedEvents).toBe(800)
    expect(fired.withheld.map((cut) => [cut.kind, lostOf(cut)])).toEqual([
      ['suppress', [['Burst', 1]]],
    ])
    const quiet = await volume(TEXT, { rules: burst(500, unmapped) })
    expect(quiet.withheld).toMatchObject([
      { lostAlerts: [], readers: { correlations: [{ title: 'Burst' }] } },
    ])
  })

  const HELP = 'This event is written whenever a request could not be served.'
  const counting = json({
    title: 'Burst',
    correlation: { type: 'event_count', rules: ['Base'], timespan: '1m', condition: { gte: 99 } },
  })
  test.each([
    ['a correlation counts', [selecting('Base', ['request could not']), counting]],
    ['a rule reads', [selecting('Root', { 'note|contains': 'request could not', user: 'root' })]],
  ])('withholds an edit of what %s, though the sample raises nothing', async (_, rules) => {
    const lines = times(20, (at) =>
      json({ level: 'error', user: `u${at}`, note: `It broke. ${HELP}` }),
    )
    const { withheld, after } = await volume(lines, { rules })
    expect(withheld).toMatchObject([{ kind: 'boilerplate', lostAlerts: [] }])
    expect(after.map(({ _raw }) => _raw)).toEqual(lines)
  })

  test('removes no event by whose pairs a rule goes, unless they are parsed for it', async () => {
    const lines = times(200, (at) => `${stamp(at)} DEBUG action=allow dport=443 n=${at}`)
    lines.push('other')
    const rules = [selecting('Shell', { dport: '4444' })]
    const blind = await volume(lines, { rules })
    expect(blind.after).toHaveLength(lines.length)
    expect(blind.withheld[0].readers.fields).toMatchObject([{ fields: ['dport'] }])
    const config = piped([
      { id: 'serde', conf: { type: 'kvp' } },
      { id: 'sigma', conf: { rules: ['rules'] } },
    ])
    expect(kindsOf((await volume(lines, { rules, config })).cuts)).toContain('drop')
  })

  test('suppresses a repeat only within its index', async () => {
    const events = times(40, (at) => ({ _time: 1, _raw: 'WARN disk is full', index: `i${at % 2}` }))
    const { stdout } = await volume([json(events)], { flags: ['--events', '--steps'] })
    const sent = pipeline(JSON.parse(stdout)).run(...events)
    expect(sent.map((event) => event.get('index'))).toEqual(['i0', 'i1'])
  })

  test("judges the config's own cuts by its own rules", async () => {
    const lines = times(6, (at) =>
      json(
        WINDOWS_FORMATS.flat(
          windows(at, { Image: `a${at}.exe`, CommandLine: at < 2 ? 'evil' : 'fine' }),
        ),
      ),
    )
    const config = piped(
      [
        { id: 'sigma', conf: { rules: ['rules'] } },
        { id: 'drop', filter: "Image == 'a0.exe'" },
        { id: 'eval', conf: { remove: ['CommandLine'] } },
      ],
      {
        sources: [
          { id: 'in', type: 'splunk_hec', breakerRulesets: ['json'], authTokens: [{ token: 't' }] },
        ],
      },
    )
    const rules = [selecting('Evil', { CommandLine: 'evil' }, PROCESSES)]
    const { configured, destinations } = await volume(lines, { rules, config })
    expect(configured).toMatchObject([
      { place: 'p/2:drop', removedEvents: 1, lostAlerts: [{ count: 1, events: [1] }] },
      {
        place: 'p/3:eval',
        savedBytes: 5 * ',"CommandLine":"fine"'.length,
        readers: { fields: [{ rule: { title: 'Evil' }, fields: ['CommandLine'] }] },
        lostAlerts: [{ count: 1, events: [2] }],
      },
    ])
    expect(destinations.map(lostOf)).toEqual([[['Evil', 2]]])
    const { stdout } = await volume(lines, { rules, config, flags: [] })
    expect(stdout).toContain(
      'Read by 1 rule: Evil (CommandLine)\n   Loses 1 alert: Evil (1, first in event 2; by A)',
    )
  })

  const ORDERS = times(40, (at) => json({ level: at % 2 ? 'debug' : 'info', cmd: `c${at}` }))
  const DEBUG_BYTES = ORDERS.filter((line) => line.includes('debug')).join('').length
  const isDebug = "_raw.includes('debug')"
  const printing = (id) => ({ id, type: 'stdout' })
  const sharing = (pipeline, ...functions) => ({
    pipelines: [{ id: 'p', conf: { functions } }],
    routes: [
      { final: false, pipeline: 'p', output: 'other' },
      { pipeline, output: 'siem' },
    ],
  })
  const elsewhere = (output) => ({
    routes: [{ id: 'r', filter: isDebug, output }, { output: 'siem' }],
  })
  const judged = (config) =>
    volume(ORDERS, {
      rules: [selecting('Seven', { cmd: 'c7' })],
      config: {
        ...config,
        destinations: [
          ...['siem', 'other'].map(printing),
          { id: 'archive', type: 'file', path: 'a' },
          ...(config.destinations ?? []),
        ],
      },
      flags: ['--json', '--destination', 'siem', '--rules', 'rules'],
    })

  test.each([
    ['a route to devnull', elsewhere('devnull'), 'route:r'],
    ['a route to the archive', elsewhere('archive'), 'route:r'],
    ['no route to another SIEM', elsewhere('other'), undefined],
    [
      'the default output',
      {
        routes: [
          { final: false, output: 'archive' },
          { filter: `!${isDebug}`, output: 'siem' },
        ],
        defaultOutput: 'devnull',
      },
      'defaultOutput',
    ],
    [
      "a router's rule",
      {
        routes: [{ output: 'r' }],
        destinations: [
          {
            id: 'r',
            type: 'router',
            rules: [
              { filter: isDebug, output: 'devnull' },
              { filter: 'true', output: 'siem' },
            ],
          },
        ],
      },
      'router:r/1',
    ],
    ['a shared pipeline once', sharing('p', { id: 'drop', filter: isDebug }), 'p/1:drop'],
    ["nothing of another destination's pipeline", sharing(undefined, { id: 'drop' }), undefined],
  ])('judges %s', async (_, config, place) => {
    const { configured } = await judged(config)
    const cut = { place, savedBytes: DEBUG_BYTES, lostAlerts: [{ count: 1, events: [8] }] }
    expect(configured).toMatchObject(place ? [cut] : [])
  })

  test("judges the config's sampling at its worst, and its edits of JSON that came as text", async () => {
    const { configured } = await judged(
      sharing(
        'p',
        { id: 'sampling', conf: { rules: [{ rate: 2 }] } },
        { id: 'serde', conf: { type: 'json', mode: 'reserialize', remove: ['cmd'] } },
      ),
    )
    expect(configured).toMatchObject([
      { lostAlerts: [{ count: 1 }] },
      { removedFields: ['cmd'], readers: { fields: [{ rule: { title: 'Seven' } }] } },
    ])
  })

  test('keeps an alert that only shows before a rename, or after a parser on another route', async () => {
    const rename = { rename: [{ currentName: 'cmd', newName: 'command' }] }
    const renamed = await judged(
      sharing('p', { id: 'serde', conf: { type: 'json' } }, { id: 'rename', conf: rename }),
    )
    expect(renamed.withheld.map(lostOf)).toContainEqual([['Seven', 1]])

    const parsed = await volume(TEXT, {
      rules: [selecting('Key', { word: 'k42' })],
      config: {
        ...sharing(
          undefined,
          { id: 'regex_extract', conf: { regex: '/key (?<word>\\w+)/' } },
          { id: 'sigma', conf: { rules: ['rules'] } },
        ),
        destinations: ['siem', 'other'].map(printing),
      },
      flags: ['--json', '--destination', 'siem'],
    })
    expect(parsed.rules.alerts).toBe(1)
    expect(parsed.withheld[0]).toMatchObject({ kind: 'drop', lostAlerts: [{ events: [169] }] })
  })

  test('counts each alert of an event that holds several records', async () => {
    const record = (id) => ({ eventSource: 's3', eventName: 'Delete', id })
    const config = piped([
      { id: 'eval', conf: { add: [{ name: '_raw', value: "_raw.replace(/Delete/, 'Put')" }] } },
    ])
    const { rules, configured } = await volume([json({ Records: [record(1), record(2)] })], {
      rules: [selecting('Gone', { eventName: 'Delete' }, { logsource: { product: 'aws' } })],
      config,
      flags: ['--json', '--rules', 'rules'],
    })
    expect([rules.alerts, configured.map(lostOf)]).toEqual([2, [[['Gone', 1]]]])
  })

  test.each([
    [true, (at) => ({ _raw: `ERROR no link since ${1767225600 + at}.5` })],
    [true, (at) => ({ _raw: `ERROR no link at [01/Jan/2026:00:00:${10 + at} +0000]` })],
    [false, (at) => ({ _raw: `ERROR no link to 00:11:22:33:44:${10 + at}` })],
    [false, (at) => ({ _raw: `ERROR no payment for ${1200000000 + at}` })],
    [false, (at) => ({ _raw: 'ERROR no link to the other side', pod: `p${at}` })],
    [false, (at) => ({ _raw: 'ERROR no link to the other side', source: `s${at}` })],
  ])('suppresses only repeats: %p for %s', async (isRepeat, make) => {
    const events = times(40, (at) => ({ _time: 1767225600 + at, ...make(at) }))
    const { stdout } = await volume([json(events)], { flags: ['--events', '--steps'] })
    expect(JSON.parse(stdout).map(({ id }) => id)).toEqual(isRepeat ? ['suppress'] : [])
  })

  test("counts no saving on events that a final step takes out of the destination's pipeline", async () => {
    const config = piped([{ id: 'eval', filter: "_raw.includes('DEBUG')", final: true }], {
      routes: [{ output: 'siem' }],
      destinations: [{ id: 'siem', type: 'stdout', pipeline: 'p' }],
    })
    expect(kindsOf((await volume(TEXT, { config })).cuts)).toEqual(['sample', 'suppress'])
  })

  test('finds the copies that a serde leaves', async () => {
    const lines = times(20, (at) => json({ level: 'error', s: `value${at}` }))
    const config = piped([{ id: 'serde', conf: { type: 'json' } }])
    const { studied, combined, sample } = await volume(lines, { config })
    expect(studied.bytes).toBeGreaterThan(sample.bytes)
    expect(studied.bytes - combined.savedBytes).toBe(sample.bytes)
  })

  test('removes the copies of keys, and no later field whose name starts like one', async () => {
    const lines = times(20, (at) => json({ level: 'error', user: { id: `value${at}` } }))
    const config = piped([{ id: 'serde', conf: { type: 'json' } }])
    const rules = [selecting('Root', { 'user.id': 'root' })]
    const { combined } = await volume(lines, {
      config,
      rules,
      flags: ['--json', '--rules', 'rules'],
    })
    const others = { user_role: 'admin', levels: { user: 1 } }
    const { run } = pipeline([{ id: 'serde', conf: { type: 'json' } }, ...combined.steps])
    const [event] = run({ _raw: lines[0], ...others })
    expect([event.raw, event.fields]).toEqual([lines[0], others])
  })

  test("keeps a sample's text out of the terminal's hands, and out of the steps' code", async () => {
    const lines = times(20, (at) => `${stamp(at)} DEBUG it's \\ "a" \${x} \x1b[2J\`odd\` ${at}`)
    expect((await volume([...lines, 'other'])).after).toMatchObject([{ _raw: 'other' }])
    expect((await volume(lines, { flags: [] })).stdout).not.toContain('\x1b')
  })

  test('names the cause of a refusal', async () => {
    expect(await volume([], { flags: [] })).toMatchObject({
      code: 1,
      stderr: 'The sample has no events\n',
    })
    expect((await volume(TEXT, { rules: ['title: x'], flags: [] })).stderr).toMatch(
      /No Sigma rule.*no detection/,
    )
    const unknown = await volume(TEXT, { config: piped([]), flags: ['--destination', 'seim'] })
    expect(unknown.stderr).toMatch(/seim.*siem/)
    expect((await volume(TEXT, { flags: ['--destination', 'a'] })).stderr).toContain('--config')
    expect((await runCli(['volume'])).stderr).toContain('Name a sample file')
  })

  test.each([admin, { ...admin, editToken: EDIT_TOKEN }])(
    'samples a running collector',
    async (admin) => {
      const functions = [{ id: 'drop', filter: "_raw.includes('WARN')" }]
      await using collector = await startAdmin({
        admin,
        pipelines: [{ id: 'p', conf: { functions } }],
        routes: [{ pipeline: 'p', output: 'out' }],
      })
      const send = () => collector.post(RAW, TEXT.slice(0, 200).join('\n'))
      await send()
      const config = join(collector.folder.path, 'breakwater.json')
      const flags = ['--url', collector.adminUrl(), '--limit', '120', '--seconds', '100', '--json']
      let result = null
      void runCli(['volume', '--config', config, ...flags]).then((done) => {
        result = done
      })
      for (; !result; await Bun.sleep(50)) await send()
      const { live, sample, studied, cuts, configured } = JSON.parse(result.stdout)
      expect(live.by.source[0].name).toBe('in')
      expect([sample.events, studied.destination, cuts[0].kind]).toEqual([120, 'out', 'drop'])
      expect(configured.map(({ place }) => place)).toEqual(admin.editToken ? ['p/1:drop'] : [])
    },
  )
})

test('a route to devnull has no bytes out', () => {
  const tally = { events: 1, bytes: 700, fieldBytes: 0 }
  const route = [{ name: 'noise', in: tally, out: { devnull: tally }, lastSeen: 0 }]
  expect(reportLines({ since: 0, by: { route } }).at(-1)).toMatch(/^700 B +0 B .*noise$/)
})

test("another product's rule that only excludes counts where its field is, and nowhere else", async () => {
  const outside = rule(
    'Outside',
    { inside: { 'orig|cidr': '10.0.0.0/8' }, condition: 'not inside' },
    { logsource: { product: 'zeek' } },
  )
  const lines = times(50, (at) => `${stamp(at)} DEBUG cache refreshed in ${at} ms`)
  const { rules, cuts } = await volume([...lines, json({ orig: '192.0.2.1' })], {
    rules: [outside],
  })
  expect([rules.alerts, kindsOf(cuts)]).toEqual([1, ['drop']])
})

test("Windows' logons are not sampled, though their pattern is only a number", async () => {
  const event = (EventID, more) => json({ Channel: 'Security', EventID, ...more })
  const { cuts } = await volume([
    ...times(50, (at) => event(4624, { LogonType: 3, TargetUserName: `user${at}` })),
    ...times(50, (at) => event(4658, { HandleId: `handle${at}` })),
  ])
  const sampled = cuts.filter(({ kind }) => kind === 'sample')
  expect(sampled.map(({ title }) => /\d{4}/.exec(title)?.[0])).toEqual(['4658'])
})

describe("a file enters by the config's source", () => {
  const trace = [
    `${stamp(0)} ERROR shop.Pay - Failed`,
    'java.lang.Error: no',
    '\tat a.B.c(B.java:1)',
  ]
  const hec = (id, more) => ({ id, type: 'splunk_hec', authTokens: [{ token: id }], ...more })
  const tokens = [{ token: 'a' }, { token: 'b', sourcetype: 'app' }]
  const syslog = { id: 'syslog', type: 'syslog', udpPort: 5514 }
  const java = hec('java', { breakerRulesets: ['java'] })
  const app = { condition: "sourcetype == 'app'", type: 'timestamp' }

  test.each([
    ['whose ruleset recognises it', [syslog, hec('plain'), java], [], 1, 'the source java'],
    [
      'whose token selects a rule',
      [hec('in', { breakerRulesets: ['app'], authTokens: tokens })],
      [],
      1,
      'token 2',
    ],
    ['that is named', [java, hec('plain')], ['--source-id', 'plain'], 2, /^$/],
    ['that is first, if none recognises it', [hec('plain'), syslog], [], 2, /^$/],
  ])('%s', async (_, sources, flags, events, notice) => {
    const config = piped([], { sources, rulesets: [{ id: 'app', rules: [app] }] })
    const { stdout, stderr } = await volume(trace, { config, flags })
    expect(stdout).toContain(`The sample has ${events} event`)
    expect(stderr).toMatch(notice)
  })
})
