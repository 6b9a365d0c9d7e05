import { type ChartedReport, type Comparison, comparisonsIn } from './comparisons.ts';

// Lengths are in pixels.
const WIDTH = 720;
const BARS_LEFT = 172;
/** Leaves room for the label after it, even in a wide font. */
const LONGEST_BAR = 320;
const BAR_HEIGHT = 18;
const BAR_PITCH = 21;
const CASE_PITCH = 56;
const HEADING_HEIGHT = 36;
const CAPTION_HEIGHT = 16;
const LABEL_GAP = 8;

// Middle tones, which have a contrast of over 4 on both white and near-black: an image cannot see the page's theme.
const GREY = '#737c88';
const BLUE = '#2b7ae0';

const HEADING = 'Speed relative to the fastest peer. Longer is faster.';

function escaped(words: string): string {
  return words.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function text(x: number, middleY: number, words: string, attributes = ''): string {
  return `<text x="${x}" y="${middleY}" dy="0.35em"${attributes && ` ${attributes}`}>${escaped(words)}</text>`;
}

function bar(top: number, length: number, colour: string, label: string): string[] {
  const width = Math.round(length);
  return [
    `<rect x="${BARS_LEFT}" y="${top}" width="${width}" height="${BAR_HEIGHT}" rx="2" fill="${colour}"/>`,
    text(BARS_LEFT + width + LABEL_GAP, top + BAR_HEIGHT / 2, label, `fill="${colour}"`),
  ];
}

const ratioOf = ({ rate, peerRate }: Comparison): number => rate / peerRate;
const formatRate = (rate: number): string => `${(rate / 1e6).toPrecision(3)} M rows/s`;

function drawCase(comparison: Comparison, top: number, peerLength: number): string[] {
  const { title, rate, peer, peerRate } = comparison;
  const ratio = ratioOf(comparison);
  return [
    text(0, top + (BAR_PITCH + BAR_HEIGHT) / 2, title, 'font-weight="bold"'),
    ...bar(top, ratio * peerLength, BLUE, `Serrate ${ratio.toFixed(1)}×, ${formatRate(rate)}`),
    ...bar(top + BAR_PITCH, peerLength, GREY, `${peer}, ${formatRate(peerRate)}`),
  ];
}

/** All bars share one scale, on which each peer has the same length. */
export function drawChart(report: ChartedReport): string {
  const comparisons = comparisonsIn(report);
  const peerLength = LONGEST_BAR / Math.max(1, ...comparisons.map(ratioOf));
  const { rows, threads, runs } = report.settings;
  const caption = `${report.machine.processor}, ${threads} threads, ${rows.toLocaleString('en')} rows, median of ${runs} runs`;
  const height = HEADING_HEIGHT + comparisons.length * CASE_PITCH + CAPTION_HEIGHT;
  const elements = [
    `<title>${HEADING}</title>`,
    text(0, HEADING_HEIGHT / 3, HEADING),
    ...comparisons.flatMap((each, index) => drawCase(each, HEADING_HEIGHT + index * CASE_PITCH, peerLength)),
    text(0, height - CAPTION_HEIGHT / 2, caption, 'font-size="12"'),
  ];
  const frame = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img"`;
  const lettering = `font-family="Helvetica, Arial, sans-serif" font-size="14" fill="${GREY}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${frame} ${lettering}>\n  ${elements.join('\n  ')}\n</svg>\n`;
}
