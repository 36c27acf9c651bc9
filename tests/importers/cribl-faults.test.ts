import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { setting } from '../support/builders.ts'
import { importExport, importFiles, packWith } from './cribl-support.ts'

const CARD = { _raw: 'card=4111111111111111', kind: 'payment' }
const masking = (replaceExpr, more = {}) => ({
  id: 'mask',
  conf: { rules: [{ matchRegex: '/\\d{16}/', replaceExpr }], fields: ['_raw'] },
  ...more,
})

test('what is not carried over is listed by name and place, and the rest runs', async () => {
  const { gaps, report, run } = await importFiles(
    packWith(
      [
        { id: 'redis', conf: { url: 'redis://cache' } },
        { id: 'my_own' },
        { id: 'lookup', conf: { file: 'gone.csv', inFields: [{ eventField: 'host' }] } },
        { id: 'geoip', conf: { file: 'GeoLite2-City.mmdb' } },
        { id: 'chain', conf: { processor: 'absent' } },
        {
          id: 'eval',
          conf: {
            add: [
              { name: 'bad', value: '1 +' },
              { name: 'good', value: '2' },
            ],
          },
        },
        { id: 'drop', filter: 'false', conf: { future: 3, blank: '' } },
        { id: 'dns_lookup', disabled: true, conf: { anything: true } },
      ],
      { 'default/jobs.yml': { nightly: { type: 'collection' } } },
    ),
  )
  expect(gaps).toEqual([
    'outside nightly',
    'outside redis',
    'unsupported my_own',
    'outside lookup',
    'outside geoip',
    'outside chain',
    'unsupported eval',
    'unsupported drop',
  ])
  expect(report[2].place).toBe('default/pipelines/main/conf.yml, pipeline main, function 2')
  expect(report[7].reason).toContain('conf.future')
  expect(run([{ _raw: 'x' }]).events).toEqual([{ _raw: 'x', good: 2 }])
})

test('a lookup that an expression names, and that is absent, lies outside', async () => {
  const { report } = await importFiles(packWith([setting('a', "C.Lookup('gone.csv').match(b)")]))
  expect(report).toMatchObject([
    { kind: 'outside', reason: 'There is no lookup "gone.csv". That row is switched off.' },
  ])
})

test('a chain that loops is cut', async () => {
  const { gaps, run } = await importFiles(
    packWith([setting('seen', '1'), { id: 'chain', conf: { processor: 'main' } }]),
  )
  expect(gaps).toEqual(['unsupported chain'])
  expect(run([{ _raw: 'x' }]).events).toEqual([{ _raw: 'x', seen: 1 }])
})

test('a function of a disabled group is off, and one edit switches it on', async () => {
  const files = {
    'default/pipelines/main/conf.yml': {
      functions: [{ ...setting('on', 'true'), groupId: 'extra' }],
      groups: { extra: { name: 'Extra', disabled: true } },
    },
  }
  const fieldWith = async (edit) =>
    (await importFiles(files, { edit })).run([{ _raw: 'x' }], { pipeline: 'main' }).events[0].on
  expect(await fieldWith()).toBeUndefined()
  expect(await fieldWith((config) => delete config.pipelines[0].conf.functions[0].disabled)).toBe(
    true,
  )
})

describe('nothing leaves unmasked', () => {
  const vars = (value) => ({ 'default/vars.yml': { hide: { type: 'expression', value } } })
  test.each([
    [
      'a regex that does not compile',
      [{ id: 'mask', conf: { rules: [{ matchRegex: '/(?P<n>\\d+)/' }] } }],
    ],
    ['a replacement that does not parse', [masking("'X")]],
    ['encryption', [masking('C.Crypto.encrypt(g0, 1)')]],
    ['a secret', [masking("C.Secret('salt').value")]],
    ['a missing lookup', [masking("C.Lookup('tokens.csv').match(g0, 'token')")]],
    ['a filter that does not parse', [masking("'X'", { filter: 'kind ==' })]],
    [
      'a filter that is always undefined',
      [masking("'X'", { filter: 'C.Text.relativeEntropy(_raw) > 1' })],
    ],
    ['a variable that does not parse', [masking('C.vars.hide')], vars("'X")],
    ['a variable that encrypts', [masking('C.vars.hide')], vars('C.Crypto.encrypt(_raw, 1)')],
    ['an encrypted variable', [masking('C.Mask.sha256(C.vars.hide + g0)')], vars('#42:c2FsdA==')],
    ["a variable of the pack's worker group", [masking('C.vars.cover')]],
    ['a scanner', [{ id: 'sensitive_data_scanner', conf: {} }]],
    ['an eval that hashes', [setting('_raw', 'C.Mask.md5(_raw')]],
    [
      'a chain to a mask',
      [{ id: 'chain', filter: '(', conf: { processor: 'hide' } }],
      { 'default/pipelines/hide/conf.yml': { functions: [masking("'X'")] } },
    ],
    [
      'a pipeline that is not YAML',
      [],
      { 'default/pipelines/main/conf.yml': 'functions:\n  - id: mask\n conf: [' },
    ],
    [
      'a route to a mask',
      [masking("'X'")],
      {
        'default/pipelines/route.yml': {
          routes: [{ filter: 'kind ==', pipeline: 'main' }, { filter: 'true' }],
        },
      },
    ],
  ])('for %s', async (_, functions, files = {}) => {
    const { report, run } = await importFiles(packWith(functions, files))
    expect(report.map(({ reason }) => reason).join()).toContain('dead letters')
    expect(run([CARD])).toMatchObject({
      events: [],
      failures: [expect.stringContaining('dead_letter')],
    })
  })

  test('for a variable that an exported pipeline lacks', async () => {
    const { run } = await importExport({
      id: 'hide',
      conf: { functions: [masking('C.vars.cover')] },
    })
    expect(run([CARD], { pipeline: 'hide' }).events).toEqual([])
  })

  test('for a pipeline that an export only names', async () => {
    const chaining = {
      id: 'all',
      conf: { functions: [{ id: 'chain', conf: { processor: 'hide' } }] },
    }
    const routing = (pipeline) => ({ id: 'default', routes: [{ filter: 'true', pipeline }] })
    const passed = async (...items) => (await importExport(items)).run([CARD]).events.length
    expect(await passed(routing('hide'))).toBe(0)
    expect(await passed(routing('all'), chaining)).toBe(0)
    expect(await passed(routing('passthru'))).toBe(1)
  })

  test("for a pack that is not in its group's folder", async () => {
    const routes = [{ filter: 'true', pipeline: 'pack:hide', output: 'devnull' }]
    const { run } = await importFiles({ 'local/cribl/pipelines/route.yml': { routes } })
    expect(run([CARD]).failures).toEqual([expect.stringContaining('dead_letter')])
  })

  test('by a router rule that does not parse', async () => {
    const { run } = await importFiles({
      'local/cribl/pipelines/hide/conf.yml': { functions: [masking("'X'")] },
      'local/cribl/outputs.yml': {
        outputs: {
          default: { type: 'default', defaultId: 'split' },
          split: {
            type: 'router',
            rules: [
              { filter: 'kind ==', output: 'safe', final: true },
              { filter: 'true', output: 'plain' },
            ],
          },
          safe: { type: 'splunk_hec', url: 'https://safe.example', token: 'one', pipeline: 'hide' },
          plain: { type: 'splunk_hec', url: 'https://plain.example', token: 'two' },
        },
      },
    })
    expect(run([CARD]).outputs).not.toContain('plain')
  })

  test('while events that the mask would pass over go on', async () => {
    const { run } = await importFiles(packWith([masking("'X", { filter: "kind == 'payment'" })]))
    expect(run([CARD, { _raw: 'hello' }]).events).toEqual([{ _raw: 'hello' }])
  })

  test('and a broken mask that is disabled is no obstacle', async () => {
    const { gaps, run } = await importFiles(packWith([masking("'X", { disabled: true })]))
    expect([gaps, run([CARD]).events]).toEqual([[], [CARD]])
  })
})

test('whatever the settings hold, the config that is written passes the check', async () => {
  const junk = fc.oneof(
    fc.constantFrom(
      null,
      '',
      'true',
      'main',
      'default',
      'devnull',
      'one',
      '(',
      'a.json',
      0,
      7,
      true,
      false,
      [],
      ['x'],
      [{}],
      {},
      { x: 1 },
    ),
  )
  const some = (keys, given = {}) =>
    fc.record(
      { ...Object.fromEntries(keys.split(' ').map((key) => [key, junk])), ...given },
      { requiredKeys: Object.keys(given) },
    )
  const few = (entry) => fc.array(fc.oneof({ arbitrary: entry, weight: 9 }, junk), { maxLength: 3 })
  const step = some('filter disabled final groupId description', {
    id: fc.constantFrom('eval', 'mask', 'chain', 'serde', 'lookup', 'grok', 'other'),
    conf: some('add rules processor file fields pattern'),
  })
  const output = some('url token pipeline systemFields defaultId', {
    type: fc.constantFrom('splunk_hec', 'router', 'default', 's3', 'elastic', 'kafka'),
    rules: few(some('filter output final')),
  })
  const input = some('pipeline port disabled metadata breakerRulesets sendToRoutes', {
    type: fc.constantFrom('splunk_hec', 'http_raw'),
    authTokens: few(some('token metadata')),
    connections: few(some('output pipeline')),
  })
  const layer = (folder) => ({
    [`${folder}/pipelines/main/conf.yml`]: some('groups description', { functions: few(step) }),
    [`${folder}/pipelines/route.yml`]: fc.record({
      routes: few(
        some(
          'id name filter pipeline output final disabled clones enableOutputExpression outputExpression',
        ),
      ),
    }),
    [`${folder}/vars.yml`]: fc.record({ one: some('type value args') }),
    [`${folder}/breakers.yml`]: fc.record({
      one: some('minRawLength', { rules: few(some('type condition timestamp')) }),
    }),
    [`${folder}/outputs.yml`]: fc.record({
      outputs: fc.record({ one: output, default: output }, { requiredKeys: [] }),
    }),
    [`${folder}/inputs.yml`]: fc.record({
      inputs: fc.record({ one: input, two: input }, { requiredKeys: [] }),
    }),
  })
  const files = fc.record({ ...layer('local/cribl'), ...layer('default/pack') })
  const passes = async (given) => expect((await importFiles(given)).config.sources).not.toBeEmpty()
  await fc.assert(fc.asyncProperty(files, passes), { seed: 4, numRuns: 60 })
})
