import { NAMESPACES } from '../../config/element.js';
import { Linker } from '../../kernel/linker.js';
import { reference } from '../../kernel/values.js';
import type { ElementParser, Namespace } from '../namespace.js';
import { TRANSACTION_MANAGER } from '../os-core/transaction-manager.js';
import { ANNOTATION_DRIVEN, applyTransactional, defaults } from './transactional.js';

const parseAnnotationDriven: ElementParser = (element, context) => {
  context.enable(ANNOTATION_DRIVEN);
  for (const { name, value, location, invalid } of element.attributes) {
    if (name !== 'transaction-manager') context.ignored(location, `${name} of <${element.tag}>`);
    else if (!invalid) {
      const manager = reference(value.trim(), location, TRANSACTION_MANAGER);
      defaults(context).manager ??= manager;
      // A wrong name is a mistake even while no method uses it.
      context.beforeLinking(() => void new Linker(context.registry, context.diagnostics).resolve(manager));
    }
  }
};

export const txNamespace: Namespace = {
  uri: NAMESPACES.tx,
  elements: { 'annotation-driven': parseAnnotationDriven },
  prepare: (context) => context.eachBean((definition, type) => applyTransactional(definition, type, context)),
};
