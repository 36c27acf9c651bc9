import { wildcard } from '../../core/wildcards.ts'
import {
  ADDRESS_WORDS,
  isInRange,
  isMapped,
  maskOf,
  newAddress,
  readAddress,
  readRange,
} from '../../formats/ip.ts'
import { Regex } from '../../formats/regex/index.ts'
import { hashText, mix } from './hash.ts'
import type { Table } from './table.ts'

export type MatchMode = 'exact' | 'cidr' | 'regex' | 'wildcard'

/** One key column of a table, and how a value is matched against it. */
export interface Key {
  /** Takes in a row's cell. False if that can't match anything, being malformed. */
  add(row: number): boolean
  /** Sets the value to look for. False if no row can match it. */
  seek(value: string): boolean
  /** Mixes the last cell or value into a hash, which is then the same for all that may match. */
  hash(seed: number): number
  accepts(row: number): boolean
  /** Of two rows that match, the more specific one has the greater number. */
  narrowness(row: number): number
}

class ExactKey implements Key {
  readonly #table: Table
  readonly #position: number
  readonly #ignoresCase: boolean
  #text = ''

  constructor(table: Table, position: number, ignoresCase: boolean) {
    this.#table = table
    this.#position = position
    this.#ignoresCase = ignoresCase
  }

  add(row: number): boolean {
    return this.seek(this.#table.cell(row, this.#position))
  }

  seek(value: string): boolean {
    this.#text = this.#ignoresCase ? value.toLowerCase() : value
    return true
  }

  hash(seed: number): number {
    return hashText(seed, this.#text)
  }

  accepts(row: number): boolean {
    const cell = this.#table.cell(row, this.#position)
    return (this.#ignoresCase ? cell.toLowerCase() : cell) === this.#text
  }

  narrowness = () => 0
}

export class RangeKey implements Key {
  readonly #table: Table
  readonly #position: number
  readonly #networks: Int32Array
  readonly #lengths: Uint8Array
  readonly #address = newAddress()
  readonly #ipv4Lengths: number[] = []
  readonly #ipv6Lengths: number[] = []

  constructor(table: Table, position: number) {
    this.#table = table
    this.#position = position
    this.#networks = new Int32Array(table.rowCount * ADDRESS_WORDS)
    this.#lengths = new Uint8Array(table.rowCount)
  }

  /** The prefix lengths that the table has for the last address's family. */
  get prefixLengths(): number[] {
    return isMapped(this.#address) ? this.#ipv4Lengths : this.#ipv6Lengths
  }

  add(row: number): boolean {
    const length = readRange(this.#table.cell(row, this.#position).trim(), this.#address)
    if (length < 0) return false
    this.#networks.set(this.#address, row * ADDRESS_WORDS)
    this.#lengths[row] = length
    if (!this.prefixLengths.includes(length)) this.prefixLengths.push(length)
    return true
  }

  seek(value: string): boolean {
    return readAddress(value, this.#address)
  }

  /** An address is in ranges of many lengths, so each of them has a hash: see `prefixHash`. */
  hash = (seed: number) => seed

  prefixHash(seed: number, length: number): number {
    let hash = mix(seed, length)
    for (let word = 0; word < ADDRESS_WORDS; word++) {
      hash = mix(hash, this.#address[word] & maskOf(length, word))
    }
    return hash
  }

  accepts(row: number): boolean {
    return isInRange(this.#address, this.#networks, this.#lengths[row], row * ADDRESS_WORDS)
  }

  narrowness(row: number): number {
    return this.#lengths[row]
  }
}

function regexKey(table: Table, position: number, ignoresCase: boolean): Key {
  const patterns: RegExp[] = []
  let text = ''
  return {
    add(row) {
      try {
        patterns[row] = new Regex(table.cell(row, position, true), ignoresCase ? 'i' : '')
        return true
      } catch {
        return false
      }
    },
    seek(value) {
      text = value
      return true
    },
    hash: (seed) => seed,
    accepts: (row) => patterns[row].test(text),
    narrowness: (row) => patterns[row].exec(text)?.[0].length ?? 0,
  }
}

function wildcardKey(table: Table, position: number, ignoresCase: boolean): Key {
  const patterns: ((text: string) => boolean)[] = []
  const fold = (value: string) => (ignoresCase ? value.toLowerCase() : value)
  let text = ''
  return {
    add(row) {
      patterns[row] = wildcard(fold(table.cell(row, position)))
      return true
    },
    seek(value) {
      text = fold(value)
      return true
    },
    hash: (seed) => seed,
    accepts: (row) => patterns[row](text),
    narrowness(row) {
      const parts = table.cell(row, position).split('*')
      return parts.join('').length + 1 / parts.length
    },
  }
}

export function createKey(
  mode: MatchMode,
  table: Table,
  column: string,
  ignoresCase: boolean,
): Key {
  const position = table.requireColumn(column)
  if (mode === 'exact') return new ExactKey(table, position, ignoresCase)
  if (mode === 'cidr') return new RangeKey(table, position)
  return (mode === 'regex' ? regexKey : wildcardKey)(table, position, ignoresCase)
}
