// The built package's types, as a user's compiler sees them. A type that the package exports, or that is a class or
// interface of another package, goes by its name. Any other is spelt out where it is used, so its name is no promise.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, ModuleKind, ScriptTarget, SymbolFlags } from 'typescript/sync';
import * as assert from 'uvu/assert';
import { packageRoot } from '../../support/processes.ts';

const DIST = join(packageRoot, 'dist/');
const ENTRY = join(DIST, 'index.d.ts');
const COMPILER_OPTIONS = { strict: true, module: ModuleKind.NodeNext, target: ScriptTarget.ES2023, types: [] };

const isOptional = (symbol) => (symbol.flags & SymbolFlags.Optional) !== 0;
const isForeign = ({ declarations }) =>
  declarations.length > 0 && declarations.every(({ path }) => !path.toLowerCase().startsWith(DIST.toLowerCase()));
const packageOf = (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1];
const alternativesOf = (type) => (type.isUnionType() ? type.getTypes() : [type]);
const targetOf = (type) => (type.isTypeReference() ? type.getTarget() : type);

class Surface {
  facts = [];
  #checker;
  /** The exported types. */
  #names = new Map();

  constructor(checker, module) {
    this.#checker = checker;
    const exported = checker.getExportsOfModule(module).map((one) => [one.name, checker.getAliasedSymbol(one)]);
    for (const [name, symbol] of exported) {
      if (symbol.flags & SymbolFlags.Type) this.#names.set(checker.getDeclaredTypeOfSymbol(symbol), name);
    }
    for (const [type, name] of this.#names) this.#declare(name, type);
    for (const [name, symbol] of exported) {
      const path = symbol.flags & SymbolFlags.Type ? `typeof ${name}` : name;
      if (symbol.flags & SymbolFlags.Value) this.#add(path, checker.getTypeOfSymbol(symbol));
    }
  }

  #declare(name, type) {
    this.#add(name, type, '', type);
    if (!type.isClassOrInterface()) return;
    for (const [at, parameter] of type.getTypeParameters().entries()) {
      const [bound, fallback] = [parameter.getConstraint(), parameter.getDefault()];
      if (bound) this.#add(`${name}<${at + 1}>`, bound, ' extends');
      if (fallback) this.#add(`${name}<${at + 1}>`, fallback, ' defaults to');
    }
    for (const base of type.getBaseTypes() ?? []) if (this.#foreignName(base)) this.#add(name, base, ' extends');
  }

  /** `own` is the exported type being declared, which is spelt out rather than named. */
  #add(path, type, marks = '', own = undefined) {
    for (const label of this.#labels(path, type, own)) {
      if (label !== 'undefined' || !marks.startsWith('?')) this.facts.push([path + marks, label]);
    }
  }

  #labels(path, type, own) {
    let rest = alternativesOf(type);
    const unions = [];
    // The compiler flattens a union within a union, and so loses its name.
    for (const [named, name] of this.#names) {
      if (named === own || !named.isUnionType() || !named.getTypes().every((one) => rest.includes(one))) continue;
      rest = rest.filter((one) => !named.getTypes().includes(one));
      unions.push(name);
    }
    const isAlone = rest.filter((one) => this.#isShape(one)).length < 2;
    return [...unions, ...rest.map((one) => this.#label(path, one, isAlone, own))];
  }

  #foreignName(type) {
    const symbol = targetOf(type).isClassOrInterface() && type.getSymbol();
    return symbol && isForeign(symbol) ? symbol.name : undefined;
  }

  #nameOf(type) {
    return this.#names.get(type) ?? this.#names.get(targetOf(type)) ?? this.#foreignName(type);
  }

  #isShape(type) {
    return (type.isObjectType() || type.isIntersectionType()) && !this.#nameOf(type);
  }

  #label(path, type, isAlone, own) {
    if (type.isErrorType()) throw new Error(`The type of ${path} does not resolve.`);
    const name = type === own ? undefined : this.#nameOf(type);
    if (name || type.isTupleType()) return (name ?? 'tuple') + this.#typeArguments(path, type);
    if (type.isIntersectionType() && type.getTypes().some((part) => this.#nameOf(part))) {
      const parts = type.getTypes().map((part) => this.#inline(path, part));
      return parts.sort().join(' & ');
    }
    if (!type.isObjectType() && !type.isIntersectionType()) return this.#checker.typeToString(type);
    const tag = this.#tagOf(type, isAlone);
    this.#addMembers(tag ? `${path}{${tag}}` : path, type);
    return type.getCallSignatures().length > 0 ? 'function' : `{${tag}}`;
  }

  #inline(path, type) {
    return this.#labels(path, type).sort().join('|');
  }

  /** Without those at the end that are their defaults. */
  #typeArguments(path, type) {
    const parameters = type.isTypeReference() ? type.getTarget().getTypeParameters() : [];
    const given = parameters.length === 0 ? [] : this.#checker.getTypeArguments(type).slice(0, parameters.length);
    const stated = given.slice(0, given.findLastIndex((one, at) => one !== parameters[at].getDefault()) + 1);
    const pathOf = (at) => path + (this.#checker.isArrayType(type) ? '[]' : `<${at + 1}>`);
    return stated.length === 0 ? '' : `<${stated.map((one, at) => this.#inline(pathOf(at), one))}>`;
  }

  /** What tells an object from the others of its union: a key of one value, or else its required keys. */
  #tagOf(type, isAlone) {
    if (isAlone) return '';
    const required = type.getProperties().filter((one) => !isOptional(one));
    const fixed = required.find((one) => this.#checker.getTypeOfSymbol(one).isStringLiteralType());
    if (fixed) return `${fixed.name}=${this.#checker.getTypeOfSymbol(fixed).value}`;
    return String(required.map(({ name }) => name).sort());
  }

  #addMembers(path, type) {
    for (const member of type.getProperties().filter((one) => !isForeign(one))) {
      const marks = (isOptional(member) ? '?' : '') + (this.#checker.isReadonlySymbol(member) ? ' readonly' : '');
      this.#add(`${path}.${member.name}`, this.#checker.getTypeOfSymbol(member), marks);
    }
    for (const { keyType, valueType, isReadonly } of type.getIndexInfos()) {
      this.#add(`${path}[${this.#checker.typeToString(keyType)}]`, valueType, isReadonly ? ' readonly' : '');
    }
    this.#addSignatures(path, type.getCallSignatures());
    this.#addSignatures(`${path}.new`, type.getConstructSignatures());
  }

  #addSignatures(path, signatures) {
    for (const [number, signature] of signatures.entries()) {
      const call = signatures.length > 1 ? `${path}#${number + 1}` : path;
      for (const [at, parameter] of signature.getParameters().entries()) {
        const { questionToken, dotDotDotToken } = parameter.valueDeclaration.resolve();
        const marks = dotDotDotToken ? '...' : questionToken ? '?' : '';
        this.#add(`${call}(argument ${at + 1})`, this.#checker.getTypeOfSymbol(parameter), marks);
      }
      this.#add(`${call}(result)`, signature.getReturnType());
    }
  }
}

/** A user has none of the development dependencies, and may not skip the checks of libraries. */
function checkStandsAlone(program) {
  const { packages } = JSON.parse(readFileSync(join(packageRoot, 'package-lock.json'), 'utf8'));
  const installed = Object.keys(packages)
    .filter((path) => !packages[path].dev)
    .map(packageOf);
  for (const file of program.getSourceFileNames()) {
    const name = packageOf(file);
    if (file.startsWith(DIST)) {
      assert.equal(
        program.getSemanticDiagnostics(file).map(({ text }) => text),
        [],
        file,
      );
    } else if (name !== undefined && !name.startsWith('@typescript/')) {
      assert.ok(installed.includes(name), `The public types need ${name}, which users do not get.`);
    }
  }
}

export function typeFacts() {
  const api = new API({ cwd: packageRoot });
  try {
    const program = api.createProgram([ENTRY], COMPILER_OPTIONS);
    checkStandsAlone(program);
    const { checker } = program.getProject();
    return new Surface(checker, checker.getSymbolAtLocation(program.getSourceFile(ENTRY))).facts;
  } finally {
    api.close();
  }
}
