// Inputs for text_fuzzer.cc to start from: a line that holds the delimiter, the text, and ten bytes of settings.
const TEXTS = [
  '\t\n1\t5\tab\t\tc\n0\t\tNA\t-\td\n1\t7\tx y \té\t\n',
  ',\na,b\r\n 1 , 2\r\n3,4\r\n',
  ',\na,b,c\n"x,y","say ""hi""", "two\r\nlines" \n\n1,2\r"a"b,c,d\n1,2,3,4\n"open',
  '::\na::b\n1:::"2\n"::3\n"4"::"5\n6"',
  ' | \na | b\n1 | | "2\n3" | 4\n',
  ' \na b\n1 "2 3"\n',
  '§\nsingle\n\n""\n€😀\n',
];
const ROUTES = 4;

/** @returns {Buffer[]} */
export function textSeeds() {
  return TEXTS.flatMap((text, index) =>
    Array.from({ length: ROUTES }, (_, route) => {
      const isRepeated = index < 2 && route === 0;
      // In the order in which they are taken, which is from the end: see Settings.
      const settings = [route, isRepeated ? 0 : 1, 0xff, 0xf8 + index, isRepeated ? 30 : 0, 9, 0, 21, 0, 14];
      return Buffer.concat([Buffer.from(text), Buffer.from(settings.reverse())]);
    }),
  );
}
