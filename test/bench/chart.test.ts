import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { drawChart } from '../../bench/chart/svg.ts';

const resultOf = (entrant, median) => ({
  entrant,
  peer: entrant !== 'serrate',
  rowsPerSecond: { median },
});

function reportOf(rates) {
  return {
    machine: { processor: 'A&B' },
    settings: { rows: 4000, threads: 2, runs: 3 },
    cases: Object.entries(rates).map(([name, rate]) => ({
      name,
      results: [resultOf('serrate', rate), resultOf('slow', 1e5), resultOf('fast', 1e6)],
    })),
  };
}

const rates = { negatives: 10e6, tdm: 4e6, fit: 0.5e6, arrow: 2e6, text: 5e6 };

test("bars and labels follow from the report, against each case's fastest peer", () => {
  const svg = drawChart(reportOf(rates));
  const widths = [...svg.matchAll(/<rect [^>]*width="(\d+)"/g)].map(([, width]) => Number(width));
  const expected = [5, 1, 2, 1, 0.5, 1, 4, 1, 10, 1];
  assert.equal(
    widths,
    expected.map((ratio) => Math.round(ratio * widths[1])),
  );
  for (const label of ['Serrate 0.5×, 0.500 M rows/s', 'fast, 1.00 M rows/s', 'A&#38;B, 2 threads, 4,000 rows']) {
    assert.match(svg, label);
  }
});

test('a report that lacks a case or its peers is refused', () => {
  const report = reportOf(rates);
  report.cases[1].results.length = 1;
  assert.throws(() => drawChart(report), /lacks tdm .* --peers/);
  assert.throws(() => drawChart(reportOf({ text: 1 })), /lacks arrow/);
});

test.run();
