// @ts-nocheck
// usage: node hot_functions.js COUNT. Makes that many functions, and keeps them all busy.
const functions = [];
for (let i = 0; i < Number(process.argv[2]); i++) {
  const body = `let sum = ${i};\nfor (let j = 0; j < n; j++)\nsum = (sum * 31 + j) % 1000003;`;
  functions.push(new Function(`return function work_${i}(n) {\n${body}\nreturn sum; }`)());
}
for (let round = 0; round < 20; round++) {
  for (const work of functions) work(Math.max(300, 1e6 / functions.length));
}
