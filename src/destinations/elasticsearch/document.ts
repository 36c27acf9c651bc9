import { encodeJson } from '../../core/values.ts'
import type { Addition } from '../encoding/document.ts'
import { InvalidEvent, quoted } from '../encoding/record.ts'
import { ARRAY, LIST, type Member, NULL, NUMBER, OBJECT } from '../encoding/shape.ts'
import { type Piece, separated, unlessSame } from '../encoding/template.ts'

// An index reads dots in a key as nesting, and has for each path either an object or a value. What
// would break that rule is stored under another key.

/**
 * What an index has at a path. `unfit` is a value of a type that refused ours, and `mixed` one
 * whose lists have elements that no one type holds.
 */
export type Mapped = 'object' | 'value' | 'unfit' | 'mixed'

const RESERVED =
  /^_(?:id|index|type|source|routing|version|seq_no|primary_term|field_names|ignored|ignored_source|doc_count|tier|tsid|size|feature|nested_path|data_stream_timestamp)$/
/** A blank segment, or more segments than an index nests by default. */
const NO_PATH = /(?:^|\.)\s*(?:\.|$)|^(?:[^.]*\.){20}/
const MAX_PATH_LENGTH = 1024
const MAX_DEPTH = 20

const holdsObjects = ({ kind, members }: Member): boolean =>
  kind === OBJECT || (kind === ARRAY && (members?.some(holdsObjects) ?? false))

const holdsValues = ({ kind, members }: Member): boolean =>
  kind === ARRAY ? (members?.some(holdsValues) ?? false) : ![OBJECT, NULL, LIST].includes(kind)

/** `a` and `a.b` for the key `a.b.c`. */
const ancestorsOf = (prefix: string, key: string): string[] =>
  key.includes('.') ? [...key.matchAll(/\./g)].map(({ index }) => prefix + key.slice(0, index)) : []

/** The next member of a document, unless its rival for the key has the same value. */
const after = (member: Piece, value: Piece, rival: Piece | undefined): Piece =>
  rival ? unlessSame(value, rival, [',', member]) : [',', member]

/** Lays out the documents of one shape, for an index of which `mapping` is known. */
export class DocumentLayout {
  readonly #mapping: ReadonlyMap<string, Mapped>
  readonly #timeName: string
  /** The paths that the event itself has. */
  readonly #values = new Map<string, Member>()
  readonly #objects = new Set<string>()
  /** The key of the text, below which no field may nest. */
  #textName: string | undefined

  constructor(mapping: ReadonlyMap<string, Mapped>, timeName: string) {
    this.#mapping = mapping
    this.#timeName = timeName
  }

  /** The time keeps its name, as an index orders by it. Then come the body, parts and fields. */
  plan(time: Piece, additions: Addition[], keys: Member[]): Piece {
    const fields = additions.flatMap(({ member }) => member ?? [])
    const parts = additions.filter(({ member }) => !member)
    const partsByName = new Map(parts.map(({ name, value }) => [name, value]))
    this.#noteValues([...fields.filter(({ name }) => !partsByName.has(name)), ...keys], '')
    const used = new Set<string>()
    const ofBody = this.#keysOf(keys, '', used).map((key, place) => {
      const piece = this.#member(keys[place], key, '')
      return after(piece, keys[place], keys[place].name === this.#timeName ? time : undefined)
    })
    const rivals = new Map(keys.map((member) => [member.name, member]))
    this.#textName = parts.find(({ part }) => part === '_raw')?.name
    const ofFields = fields.map((member) => {
      const { name } = member
      const isTaken = rivals.has(name) || partsByName.has(name)
      const fitting = this.#fit(member, isTaken ? `hec_field_${name}` : name, '')
      const key = fitting === name && !used.has(name) ? name : this.#free(fitting, member, '', used)
      used.add(key)
      return after(this.#member(member, key, ''), member, rivals.get(name) ?? partsByName.get(name))
    })
    const ofParts = parts.map((part) => this.#part(part, used))
    return ['{', encodeJson(this.#timeName), ':', time, ofParts, ofFields, ofBody, '}']
  }

  #noteValues(members: Member[], prefix: string): void {
    for (const member of members) {
      const path = prefix + member.name
      if (path.length > MAX_PATH_LENGTH) {
        throw new InvalidEvent(`A key and those around it have over ${MAX_PATH_LENGTH} characters`)
      }
      if (holdsObjects(member)) {
        for (const object of objectsIn(member)) this.#noteValues(object.members ?? [], `${path}.`)
      } else if (member.kind !== NULL && this.#mapping.get(path) !== 'object') {
        this.#values.set(path, member)
      }
    }
  }

  #isValue(path: string): boolean {
    const mapped = this.#mapping.get(path)
    return mapped ? mapped !== 'object' : this.#values.has(path)
  }

  /** Whether no index could hold it there but as the text of its JSON. */
  #isText(member: Member, path: string): boolean {
    if (holdsObjects(member)) return holdsValues(member) || path.split('.').length >= MAX_DEPTH
    return (member.kind === ARRAY || member.kind === LIST) && this.#mapping.get(path) === 'mixed'
  }

  /** Of equal keys the last keeps its name, as it is the one that pipelines read. */
  #keysOf(members: Member[], prefix: string, used = new Set<string>()): string[] {
    const fitting = members.map((member) => this.#fit(member, member.name, prefix))
    const keepers = new Map(members.map((member) => [member.name, member]))
    const keeps = members.map(
      (member, n) => keepers.get(member.name) === member && fitting[n] === member.name,
    )
    for (const [place, key] of fitting.entries()) if (keeps[place]) used.add(key)
    return fitting.map((key, n) => (keeps[n] ? key : this.#free(key, members[n], prefix, used)))
  }

  /** The name, or one like it that neither the index nor the event's other keys object to. */
  #fit(member: Member, name: string, prefix: string): string {
    const isOurs = (path: string) => path === this.#timeName || RESERVED.test(path)
    const isValue = (path: string) => isOurs(path) || path === this.#textName || this.#isValue(path)
    if (NO_PATH.test(name)) name = name.replace(/[.\s]/g, '_') || '_'
    if (ancestorsOf(prefix, name).some(isValue)) name = name.replaceAll('.', '_')
    const path = prefix + name
    if (this.#isText(member, path)) return `${name}_text`
    if (holdsObjects(member)) return isValue(path) ? `${name}_object` : name
    // Times come as numbers and as text, which one key could not both hold.
    if (path === this.#timeName) return `${name}_${member.kind === NUMBER ? 'number' : 'text'}`
    const isObject = member.kind !== NULL && this.#mapping.get(path) === 'object'
    return isObject || isOurs(path) ? `${name}_value` : name
  }

  /** That key, or that key with a number if it is taken. */
  #free(key: string, member: Member | undefined, prefix: string, used: Set<string>): string {
    const needed = member && holdsObjects(member) ? 'object' : 'value'
    let free = key
    const isTaken = () => used.has(free) || (this.#mapping.get(prefix + free) ?? needed) !== needed
    // Counting from 2 each time would be quadratic in the repeats of one key.
    for (let count = 2; isTaken(); count = count < 9 ? count + 1 : Math.max(count + 1, used.size)) {
      free = `${key}_${count}`
    }
    used.add(free)
    return free
  }

  #member(member: Member, key: string, prefix: string): Piece {
    for (const path of ancestorsOf(prefix, key)) this.#objects.add(path)
    if (this.#isText(member, prefix + member.name)) return [encodeJson(key), ':', quoted(member)]
    if (holdsObjects(member)) this.#objects.add(prefix + key)
    const value = this.#value(member, `${prefix + key}.`)
    return [key === member.name ? member.key : encodeJson(key), ':', value]
  }

  /** The member itself, unless a key within it has changed. */
  #value(member: Member, prefix: string): Piece {
    const { members, kind } = member
    if (!members) return member
    const keys = kind === OBJECT ? this.#keysOf(members, prefix) : undefined
    const pieces = members.map((inner, place) =>
      keys ? this.#member(inner, keys[place], prefix) : [this.#value(inner, prefix)],
    ) as Piece[][]
    const isSame = members.every(
      (inner, place) => pieces[place].at(-1) === inner && (!keys || keys[place] === inner.name),
    )
    if (isSame) return member
    return keys ? ['{', separated(pieces), '}'] : ['[', separated(pieces), ']']
  }

  /** The metadata and the text give way to the body's keys, and to objects. */
  #part({ name, alias, value }: Addition, used: Set<string>): Piece {
    const rival = this.#values.get(name)
    const isTaken =
      used.has(name) ||
      this.#objects.has(name) ||
      (this.#mapping.get(name) ?? 'value') !== 'value' ||
      ancestorsOf('', name).some((path) => this.#isValue(path))
    const key = rival || isTaken ? this.#free(alias, undefined, '', used) : name
    return after([encodeJson(key), ':', value], value, rival)
  }
}

const objectsIn = (member: Member): Member[] =>
  member.kind === OBJECT ? [member] : (member.members?.flatMap(objectsIn) ?? [])
