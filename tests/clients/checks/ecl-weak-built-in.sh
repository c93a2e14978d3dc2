#!/bin/sh
# ECL's weak pointer to a built-in symbol is a link to static memory, on which Boehm faults.
set -eu
cat >main.lisp <<'END'
(defvar *built-in* (ext:make-weak-pointer 'car))
(defvar *garbage* (loop repeat 1000 collect (ext:make-weak-pointer (make-array 10))))
(dotimes (i 3) (ext:gc t))
(format t "~a ~a~%" (ext:weak-pointer-value *built-in*)
        (< (count-if #'ext:weak-pointer-value *garbage*) 100))
END
"$PREFIX/bin/tamis-run" ecl --norc --shell main.lisp >output
echo "CAR T" | diff - output
