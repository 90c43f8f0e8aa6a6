const SPRING = 'http://www.springframework.org/schema';
const OPENSPACES = 'http://www.openspaces.org/schema';

const PREFIXES = [
  `xmlns="${SPRING}/beans"`,
  ...['context', 'util', 'tx', 'p', 'c'].map((name) => `xmlns:${name}="${SPRING}/${name}"`),
  ...['core', 'events', 'archive', 'sla'].map((name) => `xmlns:os-${name}="${OPENSPACES}/${name}"`),
  `xmlns:archive-cassandra="${OPENSPACES}/archive-cassandra"`,
].join(' ');

/** A configuration file that declares the usual prefixes on line 1. The body starts on line 2. */
export function beans(body, attributes = '') {
  return `<beans ${PREFIXES} ${attributes}>\n${body}\n</beans>\n`;
}
