// Random rows, indexes and clauses. Each clause comes in two spellings: ours, and SQLite's.
import fc from 'fast-check';

const BIG = 2n ** 53n;

// The domains are small, so that values repeat and queries match.
const DOMAINS = {
  n: fc.constantFrom(-1, 0, 1, 1n, 1.5, 2, 3, Number(BIG), BIG, BIG + 1n, -BIG - 1n),
  s: fc.constantFrom('', 'a', 'A', 'ab', 'aba', 'b', "a'b", 'a%', 'é', '\uFFFD', '😀'),
  b: fc.boolean(),
  d: fc.oneof(...[0, 1, 2, 3].flatMap((time) => [fc.constant(new Date(time)), fc.constant(time)])),
  'o.x': fc.integer({ min: 0, max: 3 }),
  id: fc.integer({ min: 0, max: 39 }),
};
const COLUMNS = Object.keys(DOMAINS);

const orAbsent = (domain) => fc.oneof({ arbitrary: domain, weight: 8 }, fc.constantFrom(null, undefined));

export const rows = fc.record({
  id: DOMAINS.id,
  n: orAbsent(DOMAINS.n),
  s: orAbsent(DOMAINS.s),
  b: orAbsent(DOMAINS.b),
  d: orAbsent(DOMAINS.d),
  o: orAbsent(fc.record({ x: orAbsent(DOMAINS['o.x']) })),
  tags: orAbsent(fc.array(orAbsent(DOMAINS['o.x']), { maxLength: 3 })),
});

export const indexes = fc.uniqueArray(
  fc.record({
    paths: fc.oneof(
      { arbitrary: fc.shuffledSubarray(COLUMNS, { minLength: 1, maxLength: 1 }), weight: 3 },
      { arbitrary: fc.shuffledSubarray(COLUMNS, { minLength: 2, maxLength: 3 }), weight: 3 },
      fc.constant(['tags[*]']),
    ),
  }),
  { minLength: 1, maxLength: 6, selector: ({ paths }) => paths.join() },
);

/** What follows a path in a test. Both languages spell it alike. */
function checks(domain, isText): fc.Arbitrary<[check: string, parameters: unknown[]]> {
  const value = orAbsent(domain);
  const operator = fc.constantFrom('=', '=', '=', '<>', '<', '<=', '>', '>=');
  const not = fc.constantFrom('', '', 'NOT ');
  const pattern = fc.string({ unit: fc.constantFrom('%', '_', 'a', 'b'), maxLength: 3 });
  const list = fc.array(value, { minLength: 1, maxLength: 4 });
  return fc.oneof(
    { arbitrary: fc.tuple(operator, value).map(([sign, operand]) => [`${sign} ?`, [operand]]), weight: 5 },
    fc.tuple(not, value, value).map(([no, low, high]) => [`${no}BETWEEN ? AND ?`, [low, high]]),
    fc.tuple(not, list).map(([no, items]) => [`${no}IN (${items.map(() => '?').join()})`, items]),
    not.map((no) => [`IS ${no}NULL`, []]),
    ...(isText ? [fc.tuple(not, pattern).map(([no, text]) => [`${no}LIKE ?`, [text]])] : []),
  );
}

const tests = fc.oneof(
  ...COLUMNS.map((column) =>
    checks(DOMAINS[column], column === 's').map(([check, parameters]) => ({
      ours: `${column} ${check}`,
      theirs: `"${column}" ${check}`,
      parameters,
    })),
  ),
  checks(DOMAINS['o.x'], false).map(([check, parameters]) => ({
    ours: `tags[*] ${check}`,
    theirs: `EXISTS (SELECT 1 FROM json_each(tags) WHERE value ${check})`,
    parameters,
  })),
);

function junctions(terms) {
  return fc
    .tuple(fc.constantFrom(' AND ', ' AND ', ' OR '), fc.array(terms, { minLength: 1, maxLength: 3 }))
    .map(([word, parts]) => ({
      ours: `(${parts.map(({ ours }) => ours).join(word)})`,
      theirs: `(${parts.map(({ theirs }) => theirs).join(word)})`,
      parameters: parts.flatMap(({ parameters }) => parameters),
    }));
}

const conditions = fc.oneof(
  fc.constant({ ours: '', theirs: '1', parameters: [] }),
  { arbitrary: tests, weight: 2 },
  { arbitrary: junctions(tests), weight: 4 },
  { arbitrary: junctions(junctions(tests)), weight: 2 },
);

const orderings = fc.array(
  fc.record({
    column: fc.constantFrom(...COLUMNS),
    direction: fc.constantFrom('', ' ASC', ' DESC', ' DESC NULLS FIRST', ' NULLS LAST'),
  }),
  { maxLength: 2 },
);

const limits = fc.option(fc.record({ from: fc.integer({ min: 1, max: 3 }), to: fc.nat(8) }));

/** `sql` selects the id of every match, and its rank in the order. Rows that tie have one rank. */
export const queries = fc.tuple(conditions, orderings, limits).map(([condition, keys, limit]) => {
  const orderBy = (quote) => keys.map(({ column, direction }) => quote + column + quote + direction).join();
  const [ourOrder, theirOrder] = ['', '"'].map((quote) => (keys.length > 0 ? `ORDER BY ${orderBy(quote)}` : ''));
  const terms = [condition.ours, limit && `ROWNUM(${limit.from}, ${limit.to})`].filter(Boolean);
  return {
    where: `${terms.join(' AND ')} ${ourOrder}`,
    sql: `SELECT id, rank() OVER (${theirOrder}) AS rank FROM rows WHERE ${condition.theirs} ORDER BY rank`,
    parameters: condition.parameters,
    slice: limit ? [limit.from - 1, limit.to] : [],
  };
});
