/** Up to this many texts are searched for one by one. */
const FEW = 24

const LONGEST_OPENING = 4
const OPENINGS = 1024

/** A hash of the first characters, so that few places in a text need a closer look. */
function openingAt(text: string, start: number, width: number): number {
  let opening = 0
  for (let at = start; at < start + width; at++) opening = (opening * 37 + text.charCodeAt(at)) | 0
  return opening & (OPENINGS - 1)
}

/** Tells most parts of a text from a wanted one without cutting them out. */
const fingerprint = (text: string, start: number, end: number): number =>
  ((end - start) << 16) ^ (text.charCodeAt((start + end) >> 1) << 8) ^ text.charCodeAt(end - 1)

/** Finds texts in others, in a time that doesn't grow with their number. */
export class Finder<Item extends { text: string }> {
  readonly items: Item[] = []
  shortest = Number.POSITIVE_INFINITY
  hasSpaces = false
  /** Only once there are many. */
  #byText: Map<string, Item> | undefined
  #index: { lengthsByOpening: (number[] | undefined)[]; fingerprints: Set<number> } | undefined

  get(text: string): Item | undefined {
    return this.#byText ? this.#byText.get(text) : this.items.find((item) => item.text === text)
  }

  /** For a text that is new and not empty. */
  add(item: Item): Item {
    this.items.push(item)
    this.#index = undefined
    this.hasSpaces ||= item.text.includes(' ')
    this.shortest = Math.min(this.shortest, item.text.length)
    if (this.#byText) this.#byText.set(item.text, item)
    else if (this.items.length > FEW) this.#byText = new Map(this.items.map((it) => [it.text, it]))
    return item
  }

  isIn(text: string): boolean {
    if (this.#byText) return this.#scanForMany(text, () => true)
    for (const item of this.items) if (text.includes(item.text)) return true
    return false
  }

  /** Calls back for each place of each text, in no order. */
  scan(text: string, found: (item: Item, start: number, end: number) => void): void {
    if (this.#byText) {
      this.#scanForMany(text, (item, start, end) => void found(item, start, end))
      return
    }
    for (const item of this.items) {
      const { length } = item.text
      for (let at = text.indexOf(item.text); at >= 0; at = text.indexOf(item.text, at + length)) {
        found(item, at, at + length)
      }
    }
  }

  #scanForMany(text: string, stops: (item: Item, start: number, end: number) => unknown): boolean {
    const width = Math.min(this.shortest, LONGEST_OPENING)
    const { lengthsByOpening, fingerprints } = this.#index ?? this.#indexed(width)
    for (let start = 0; start + this.shortest <= text.length; start++) {
      const lengths = lengthsByOpening[openingAt(text, start, width)]
      if (!lengths) continue
      for (const length of lengths) {
        const end = start + length
        if (end > text.length || !fingerprints.has(fingerprint(text, start, end))) continue
        const item = this.get(text.slice(start, end))
        if (item && stops(item, start, end)) return true
      }
    }
    return false
  }

  #indexed(width: number) {
    const lengthsByOpening = new Array<number[] | undefined>(OPENINGS).fill(undefined)
    const fingerprints = new Set<number>()
    for (const { text } of this.items) {
      const opening = openingAt(text, 0, width)
      const lengths = lengthsByOpening[opening] ?? []
      if (!lengths.includes(text.length)) lengths.push(text.length)
      lengthsByOpening[opening] = lengths
      fingerprints.add(fingerprint(text, 0, text.length))
    }
    this.#index = { lengthsByOpening, fingerprints }
    return this.#index
  }
}
