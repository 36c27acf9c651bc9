export const pipelineOf = (id, ...functions) => ({ id, conf: { functions } })

export const setting = (name, value) => ({ id: 'eval', conf: { add: [{ name, value }] } })

export const streaming = (...streams) => ({ streams, defaultOutput: 'devnull' })

export const numbersTo = (count) => Array.from({ length: count }, (_, index) => index)
export const numberedTexts = (prefix, count) => numbersTo(count).map((n) => `${prefix}${n}`)
