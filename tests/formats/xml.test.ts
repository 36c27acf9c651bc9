import { expect, test } from 'bun:test'
import { parseXml as parseStrictly } from '@rgrove/parse-xml'
import * as fc from 'fast-check'
import { parseWinEvent, parseXml, readXml } from '../../src/formats/xml/index.ts'

const joined = (part, maxLength) => fc.array(part, { maxLength }).map((parts) => parts.join(''))
const name = fc.constantFrom('a', 'ab', 'Data', 'n:b', '_x.y-1', '__proto__', 'xmlns')
const value = joined(fc.constantFrom('x', ' ', 'é', '>', '/', '&lt;', '&amp;', 'amp;', ']'), 4)
const text = joined(fc.oneof(value, fc.constantFrom('\r\n', '\r', '\n', '\t', '"')), 3)
const attribute = fc
  .tuple(fc.constantFrom(' ', '\r\n'), name, fc.constantFrom('"', "'"), value)
  .map(([space, key, quote, content]) => `${space}${key}=${quote}${content}${quote}`)
const { element } = fc.letrec((tie) => ({
  element: fc
    .tuple(name, joined(attribute, 2), fc.option(joined(tie('content'), 3)))
    .map(([tag, keys, content]) =>
      content === null ? `<${tag}${keys} />` : `<${tag}${keys}>${content}</${tag}>`,
    ),
  content: fc.oneof({ maxDepth: 3 }, text, tie('element')),
}))
const declaration = fc.constantFrom('', '<?xml version="1.0" encoding=\'UTF-16\'?>\r\n')

/** The tree that the reader reports, and the same from a conforming parser. */
function treeOf(xml) {
  const open = [{ children: [] }]
  const at = (start, end, decode = String) => decode(xml.slice(start, end))
  const isBalanced = readXml(xml, {
    open: (name) => open.push({ name, attributes: [], children: [], text: '' }),
    attribute: (name, ...span) => open.at(-1).attributes.push([name, at(...span)]),
    text(...span) {
      open.at(-1).text += at(...span)
    },
    close: () => open.at(-2).children.push(open.pop()),
  })
  expect([isBalanced, open.length]).toEqual([true, 1])
  return open[0].children[0]
}
const strictTreeOf = ({ name, attributes, children }) => ({
  name,
  attributes: Object.entries(attributes),
  children: children.filter(({ type }) => type === 'element').map(strictTreeOf),
  text: children.map((child) => (child.type === 'text' ? child.text : '')).join(''),
})

test('well-formed XML reads as it does with a conforming parser', () => {
  let compared = 0
  const extra = fc.constantFrom(
    ...['', ' ', '\t', '\r\n', '😀', '&#65;', '&#x1F600;', '<a/>', ' k = "\n"'],
    ...['<!-- <c> -->', '<![CDATA[<&amp;]]>', '<?pi >?>', '<!DOCTYPE a [<!ELEMENT a ANY>]>'],
  )
  const agrees = (start, root, added, position) => {
    const at = position % (start + root).length
    const xml = (start + root).slice(0, at) + added + (start + root).slice(at)
    let strict: unknown
    try {
      strict = strictTreeOf(parseStrictly(xml).root)
    } catch {
      return
    }
    compared++
    expect(treeOf(xml)).toEqual(strict)
  }
  fc.assert(fc.property(declaration, element, extra, fc.nat(), agrees), { seed: 1, numRuns: 3000 })
  expect(compared).toBeGreaterThan(500)
})

test.each([
  ['<a><b>R&D &x; &#1;\x02</b></a>', { b: 'R&D &x; ␁␂' }],
  ['<a id="USB\\2&37C1&0" to="<x>"/>', { id: 'USB\\2&37C1&0', to: '<x>' }],
  ['<a><b>1 < 2, <kim@example.com></b><c>3</c></a>', { b: '1 < 2, <kim@example.com>', c: '3' }],
  [`<a n='O'Neil' k=1 lone/>`, { n: "O'Neil", k: '1' }],
  ['<a><b>x<br></b><c>y</i></c></a>', { b: 'x<br>', c: 'y' }],
  [
    '<a><b>got <nil> for List<Id></b><c><none></c></a>',
    { b: 'got <nil> for List<Id>', c: '<none>' },
  ],
  ['<a><b>if (x<y && z>1)</b></a>', { b: 'if (x<y && z>1)' }],
  ['<a><b>x</b><c>no end</a>', { b: 'x', c: 'no end' }],
  ['<a x="1"y="2"/>', { x: '1', y: '2' }],
  ['<a x="1" y="cu', { x: '1' }],
  ['\ufeff<a><b>x</b></a>\0 and more', { b: 'x' }],
  ['<a><b>x</b><c>cut sh', { b: 'x', c: 'cut sh' }],
])('a flaw costs no other field: %s', (xml, a) => expect(parseXml(xml)).toEqual({ a }))

test('a Windows event that is cut anywhere keeps what came before', () => {
  const head = `<Event><System><EventID>4688</EventID></System><EventData><Data Name='User'>kim</Data>`
  const tail = `<Data Name='Ip'>::1</Data><!-- c --></EventData><Info><![CDATA[x]]></Info></Event>`
  for (let length = 0; length <= tail.length; length++) {
    expect(parseWinEvent(head + tail.slice(0, length))).toMatchObject({
      Event: { System: { EventID: '4688' }, EventData: { Data: { User: 'kim' } } },
    })
  }
})

test('nesting has a limit', () => {
  const nested = (depth) => parseXml('<a>'.repeat(depth) + '</a>'.repeat(depth))
  expect([typeof nested(500), nested(501)]).toEqual(['object', undefined])
})
