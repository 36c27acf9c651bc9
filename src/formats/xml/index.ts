export { decodeEntities } from './escapes.ts'
export { parseWinEvent, parseXml, parseXmlNoting } from './objects.ts'
export { readXml, type XmlVisitor } from './reader.ts'
