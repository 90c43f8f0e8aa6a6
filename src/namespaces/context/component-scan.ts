import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Class } from '../../common/decorators.js';
import type { SourceLocation } from '../../common/diagnostic.js';
import {
  attributeOf,
  isElement,
  NAMESPACES,
  type XmlAttribute,
  type XmlElement,
  attributeValue,
} from '../../config/element.js';
import { isClass, isPath } from '../../kernel/classes/class-finder.js';
import { shownPath } from '../../kernel/classes/load-failure.js';
import { modulesUnder, outline, type DeclaredClass } from '../../kernel/classes/unit-modules.js';
import { splitNames } from '../beans/bean-source.js';
import type { ParserContext } from '../parser-context.js';
import { ANNOTATION_CONFIG } from './annotation-config.js';
import { addComponent } from './component.js';
import { readFilters, stereotypesOf } from './scan-filters.js';

export async function parseComponentScan(element: XmlElement, context: ParserContext): Promise<void> {
  const isOn = (name: string): boolean => attributeValue(element, name) !== 'false';
  if (isOn('annotation-config')) context.enable(ANNOTATION_CONFIG);
  for (const name of ['resource-pattern', 'name-generator', 'scope-resolver', 'scoped-proxy']) {
    const attribute = attributeOf(element, name);
    if (attribute && !['no', '**/*.class'].includes(attribute.value)) context.unsupported(attribute.location, name);
  }
  const included = await readFilters(element, 'include-filter', context);
  const excluded = await readFilters(element, 'exclude-filter', context);
  const wanted = [...included, ...(isOn('use-default-filters') ? stereotypesOf(context).values() : [])];

  const packages = attributeOf(element, 'base-package');
  if (!packages) return;
  const isWanted = (type: Class, inPackage: string): boolean => {
    const matches = (filter: (typeof wanted)[number]): boolean => filter(type, inPackage + type.name);
    return wanted.some(matches) && !excluded.some(matches);
  };
  const { given } = context.classes;
  if (given) {
    // A given class has no file, so a filter sees it as lying in a base package.
    const prefixes = splitNames(packages).map((name) =>
      packageOf(join(placesOf(name, context)[0]!, 'Any.js'), context),
    );
    const found = given.filter((type) => prefixes.some((inPackage) => isWanted(type, inPackage)));
    for (const type of found) addComponent(type, packages.location, element, context);
    return;
  }
  for (const name of splitNames(packages)) {
    const reported = context.diagnostics.all.length;
    const folders = placesOf(name, context).filter((place) =>
      statSync(place, { throwIfNoEntry: false })?.isDirectory(),
    );
    const found = new Map<Class, SourceLocation>();
    for (const file of new Set(folders.flatMap(modulesUnder))) {
      for (const [type, location] of await classesIn(file, included.length > 0, packages, context)) {
        if (isWanted(type, packageOf(file, context))) found.set(type, location ?? found.get(type) ?? packages.location);
      }
    }
    if (found.size === 0 && context.diagnostics.all.length === reported) {
      const folder = isPath(name) ? name : name.replaceAll('.', '/');
      const suggestion =
        folders.length === 0
          ? `The unit has no folder ${folder}. A program without its sources, such as a bundle, passes the option classes.`
          : 'A component is an exported class with a decorator such as @Component.';
      context.diagnostics.warning(packages.location, `the scan of "${name}" found no components`, suggestion);
    }
    for (const [type, location] of found) addComponent(type, location, element, context);
  }
}

/** Where a unit has no scan, those of the option `classes` that a scan would find are beans, unless a `<bean>` has them. */
export function addGivenComponents(context: ParserContext): void {
  const { elements } = context.configuration;
  const [first] = elements;
  if (!first || elements.some((element) => isElement(element, NAMESPACES.context, 'component-scan'))) return;
  const stereotypes = [...stereotypesOf(context).values()];
  const defined = new Set([...context.registry.withInnerBeans()].map(({ type }) => type));
  for (const type of context.classes.given ?? []) {
    if (defined.has(type) || !stereotypes.some((hasDecorator) => hasDecorator(type))) continue;
    context.enable(ANNOTATION_CONFIG);
    addComponent(type, (first.parent ?? first).location, { ...first, attributes: [] }, context);
  }
}

/** `com.mycompany.` for com/mycompany/Expired.ts. */
function packageOf(file: string, { classes }: ParserContext): string {
  return classes.dottedNameOf(file).replace(/[^.]*$/, '');
}

function placesOf(name: string, { classes }: ParserContext): string[] {
  const stem = name.replace(/[./]\*+$/, '');
  return isPath(stem) || stem.includes('/') ? [resolve(classes.root, stem)] : classes.placesOf(stem);
}

/** The classes that a module exports, with their place if it declares them. A module that cannot hold one is not run. */
async function classesIn(
  file: string,
  undecoratedToo: boolean,
  at: XmlAttribute,
  context: ParserContext,
): Promise<[Class, SourceLocation | undefined][]> {
  const { classes, exports, malformed, mayBeDecorated } = outline(file);
  const placeOf = ({ position }: DeclaredClass) => ({ file: shownPath(file), ...position });
  const isWorthLoading =
    malformed || (exports.length > 0 && (mayBeDecorated || (undecoratedToo && classes.length > 0)));
  const module = isWorthLoading ? await context.reporting(context.classes.load(file), at.location) : {};
  if (!module) return [];
  const exported = Object.values(module)
    .filter(isClass)
    .filter((type) => /^class\b/.test(Function.prototype.toString.call(type)));

  const stereotypes = stereotypesOf(context);
  for (const declared of classes) {
    const decorator = declared.decorators.find((name) => stereotypes.has(name));
    if (decorator === undefined || declared.name === 'default' || exported.some(({ name }) => name === declared.name))
      continue;
    const message = `${declared.name} has @${decorator} but is not exported, so the scan cannot use it`;
    context.diagnostics.warning(placeOf(declared), message, 'Export the class.');
  }
  return exported.flatMap((type) => {
    const declared = classes.find(({ name }) => name === type.name);
    return declared?.isAbstract ? [] : [[type, declared && placeOf(declared)]];
  });
}
