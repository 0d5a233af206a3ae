root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
rules:
  # The files share one scope, so only tsc can tell which names exist.
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  no-restricted-properties:
    - error
    - {property: innerHTML, message: Text from a trace stays text.}
    - {property: insertAdjacentHTML, message: Text from a trace stays text.}
  eqeqeq: error
  prefer-const: error
  semi: error
  quotes: [error, double]
  indent: [error, 4]
  max-len: [error, 120]
