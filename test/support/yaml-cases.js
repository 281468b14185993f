/** Texts on which kubectl differs from the YAML specification, each with the value that kubectl gives it. */
export const AS_KUBECTL_READS = [
  ["a: 1\n<<: {a: 2}", { a: 2 }],
  ["<<: {a: 2}\na: 1", { a: 1 }],
  ["<<: {a: 1}\n<<: {a: 2}", { a: 2 }],
  ["a: 0\n<<: [{a: 1}, {a: 2}]", { a: 1 }],
  ["x: &x {a: 1, <<: {a: 5}}\nz: {!!merge <<: *x}", { x: { a: 5 }, z: { a: 5 } }],
  ["a: [\nb,\nc\n]", { a: ["b", "c"] }],
  ["k:\n  a: {\nb: [x\nz],\n\tc: 2\n}\n  d: 1", { k: { a: { b: ["x z"], c: 2 }, d: 1 } }],
  ["k:\n  - [1\n,2]\n  - |\n    x\n", { k: [[1, 2], "x\n"] }],
  ["k:\n  a: 'x\nz'\n  b: \"x\n  z\"", { k: { a: "x z", b: "x z" } }],
  ["a: 'x'#c\nb: [#c\n 1,#c\n 2]#c\nd: |#c\n  x\n", { a: "x", b: [1, 2], d: "x\n" }],
];
