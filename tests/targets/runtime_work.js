// @ts-nocheck
// usage: node runtime_work.js MILLISECONDS. Works in `inner`, and after such a pause in `late`.
function inner(count) {
  let sum = 0;
  for (let i = 0; i < count; ++i) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function late(count) {
  let sum = 1;
  for (let i = 0; i < count; ++i) sum = (sum * 37 + i) % 1000033;
  return sum;
}

function outer(work) { return work(3e7); }

outer(inner);
setTimeout(() => outer(late), Number(process.argv[2] ?? 0));
