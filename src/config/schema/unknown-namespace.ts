import { distance } from 'fastest-levenshtein';

/**
 * The known URI that `uri` is a misspelling of. Namespaces differ in their last step alone, so that must be close:
 * `…/schema/aop` is no misspelling of `…/schema/p`.
 */
export function intendedNamespace(uri: string, known: Iterable<string>): string | undefined {
  const [base, step] = split(uri);
  return [...known].find((candidate) => {
    const [knownBase, knownStep] = split(candidate);
    const swapped = step.split('').sort().join() === knownStep.split('').sort().join();
    const closeStep = swapped || distance(step, knownStep) <= Math.min(2, Math.floor((knownStep.length + 1) / 4));
    return closeStep && distance(base, knownBase) <= 4;
  });
}

function split(uri: string): [base: string, lastStep: string] {
  const steps = uri.trim().toLowerCase().split('/');
  const named = steps.filter((step) => !/^[\d.]*$/.test(step));
  return [named.slice(0, -1).join('/'), named.at(-1) ?? ''];
}
