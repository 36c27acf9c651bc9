import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { type FileTree, readTree } from '../input.ts'
import { BUILT_IN_PROPS } from './built-in-props.ts'
import { BUILT_IN_TRANSFORMS } from './built-in-transforms.ts'
import { type Conf, type ConfFile, parseConf } from './conf.ts'
import { BUILT_IN_MULTIKV } from './multikv.ts'
import type { Report } from './report.ts'

const BUILT_IN_FILE = 'built-in'

export interface AddOn {
  props: Conf
  transforms: Conf
  multikv: Conf
  fields: Conf
  /** By path from the add-on's own folder. */
  files: FileTree
}

const CONF_PATH = /^(.*?\/)??(?:(?:default|local)\/)?(?:props|transforms)\.conf$/i

/** An add-on from Windows may spell a path in any letter case. */
export const fileIn = (files: FileTree, path: string) =>
  files.get(path) ?? [...files].find(([file]) => file.toLowerCase() === path.toLowerCase())?.[1]

export function readAddOn(path: string, report: Report): AddOn {
  const isConfFile = path.endsWith('.conf') && existsSync(path)
  const files = rootOf(
    readTree(isConfFile ? dirname(path).replace(/[\\/](?:default|local)$/, '') : path),
    path,
  )
  const layersOf = (name: string): ConfFile[] =>
    [`default/${name}`, name, `local/${name}`].flatMap((file) => {
      const bytes = fileIn(files, file)?.()
      if (bytes?.includes(0)) throw new Error(`${file} is not UTF-8 text: save it as UTF-8`)
      return bytes ? { file, text: new TextDecoder().decode(bytes) } : []
    })
  const read = (name: string) =>
    parseConf(layersOf(name), (line, reason) => report.add(line, reason))
  const withBuiltIn = (text: string, name: string) =>
    parseConf([{ file: BUILT_IN_FILE, text }, ...layersOf(name)])

  const ownProps = read('props.conf')
  const ownTransforms = read('transforms.conf')
  const props = withBuiltIn(BUILT_IN_PROPS, 'props.conf')
  const assigned = assignedSourcetypes(ownProps, ownTransforms)
  const named = [...ownProps.keys(), ...assigned]
  for (const name of props.keys()) {
    const start = /^source::(\w+)\.{3}$/.exec(name)?.[1]
    if (!named.some((own) => (start ? own.includes(start) : own === name))) props.delete(name)
  }
  for (const name of assigned) if (!props.has(name)) props.set(name, new Map())
  const transforms = withBuiltIn(BUILT_IN_TRANSFORMS, 'transforms.conf')
  const multikv = withBuiltIn(BUILT_IN_MULTIKV, 'multikv.conf')
  return { props, transforms, multikv, fields: read('fields.conf'), files }
}

/** The sourcetypes that the add-on gives to events. They are its own, even with no stanza. */
function assignedSourcetypes(...confs: Conf[]): string[] {
  return confs
    .flatMap((conf) => [...conf.values()].flatMap((stanza) => [...stanza.values()]))
    .flatMap(({ key, value }) => {
      if (key === 'FORMAT') return /^sourcetype::([^$\s]+)$/.exec(value)?.[1] ?? []
      return value && ['rename', 'sourcetype', 'CLONE_SOURCETYPE'].includes(key) ? value : []
    })
}

/** Archives and repositories hold the add-on in a folder of its own. */
function rootOf(tree: FileTree, path: string): FileTree {
  const found = [...tree.keys()].flatMap((file) => {
    const match = CONF_PATH.exec(file)
    return match ? (match[1] ?? '') : []
  })
  const roots = found.includes('') ? [''] : [...new Set(found)]
  if (roots.length === 0) throw new Error(`${path} holds no props.conf or transforms.conf`)
  if (roots.length > 1)
    throw new Error(`${path} holds several add-ons; name one: ${roots.join(', ')}`)
  const [root] = roots
  const inside = [...tree].filter(([file]) => file.startsWith(root))
  return new Map(inside.map(([file, read]) => [file.slice(root.length), read]))
}
