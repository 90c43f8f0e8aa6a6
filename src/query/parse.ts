import * as grammar from './grammar.js';
import { QueryError } from './query-error.js';
import { ANY_ELEMENT, type Path } from './syntax.js';

const MAX_LENGTH = 100_000;
const PLAIN_NAME = /^[\p{L}_$][\p{L}\p{M}\p{N}_$]*$/u;
const NEXT_WORD = /^(?:[\p{L}\p{N}_$]+|.)/su;

/** Runs the grammar, and reports its faults as QueryErrors. */
export function parse<Rule extends keyof grammar.StartRules>(startRule: Rule, text: string): grammar.StartRules[Rule] {
  if (text.length > MAX_LENGTH) {
    throw new QueryError(`A query has at most ${MAX_LENGTH} characters: pass long values and lists as parameters`);
  }
  try {
    return grammar.parse(text, { startRule, pathOf });
  } catch (error) {
    if (!(error instanceof grammar.SyntaxError)) throw error;
    const { offset } = error.location.start;
    const problem = error.expected ? mismatch(error.expected, text.slice(offset, offset + 40)) : error.message;
    throw new QueryError(problem, { text, offset });
  }
}

export function pathOf(steps: Path['steps']): Path {
  const spelled = steps.map((step, index) => {
    if (step === ANY_ELEMENT) return '[*]';
    return (index > 0 ? '.' : '') + (PLAIN_NAME.test(step) ? step : `\`${step.replaceAll('`', '``')}\``);
  });
  return { text: spelled.join(''), steps };
}

function mismatch(expected: readonly grammar.Expectation[], rest: string): string {
  const choices = [...new Set(expected.map(describe))];
  const last = choices.pop();
  const found = NEXT_WORD.exec(rest)?.[0];
  const wanted = choices.length > 0 ? `${choices.join(', ')} or ${last}` : last;
  return `Expected ${wanted} but found ${found === undefined ? 'the end' : JSON.stringify(found)}`;
}

function describe(expectation: grammar.Expectation): string {
  if (expectation.type === 'literal') return `"${expectation.text}"`;
  return expectation.type === 'other' ? expectation.description : 'the end';
}
