// The names of a manifest and of the files that it lists.

export const MANIFEST = 'manifest.json';
/** The files that a manifest lists, such as `vocabulary-0.arrow`. Readers find them only through it. */
const LISTED_FILE = /(?<=-)\d+(?=\.arrow$)/;

export function isManifest(path: string): boolean {
  return path.split('/').at(-1) === MANIFEST;
}

export function isListedFile(path: string): boolean {
  return LISTED_FILE.test(path);
}

/** The files that a manifest among these may list. With no manifest, they are only what a failed write left. */
export function listedAmong(paths: string[]): string[] {
  return paths.some(isManifest) ? paths.filter(isListedFile) : [];
}

/** Gives listed files numbers above those of `oldPaths`, so that the old and the new can lie side by side. */
export function renumberedAfter(oldPaths: string[]): (name: string) => string {
  const first = listedAmong(oldPaths).reduce(
    (next, path) => Math.max(next, Number(LISTED_FILE.exec(path)?.[0]) + 1),
    0,
  );
  return (name) => name.replace(LISTED_FILE, (number) => String(first + Number(number)));
}
