; A tour of the language, and of what the collector does for it.

; Closures keep their environments.
(define (make-counter)
  (let ((count 0))
    (lambda () (set! count (+ count 1)) count)))
(define tick (make-counter))
(tick)
(gc)
(print "the counter is at " (tick))

; Tail calls use no stack, and the garbage they make is collected as they go.
(define (range from to rest)
  (if (< from to) (range from (- to 1) (cons (- to 1) rest)) rest))
(define (fold combine result items)
  (if (null? items) result (fold combine (combine result (car items)) (cdr items))))
(define (map convert items)
  (if (null? items) '() (cons (convert (car items)) (map convert (cdr items)))))
(print "the numbers below 500000 add up to " (fold + 0 (range 0 500000 '())))

; Each thread keeps a list in its own state, and nowhere else, while all of them collect.
(define (work length)
  (local-set! 'numbers (range 0 length '()))
  (gc)
  (range 0 50000 '())
  (fold + 0 (local-ref 'numbers)))
(define threads (map (lambda (length) (spawn work length)) '(10 100 1000 10000)))
(print "the threads found " (map join threads))
(print "and their state is their own: " (not (local-ref 'numbers)))

; A symbol goes when nothing uses it.
(define (numbered n) (string->symbol (string-append "symbol-" (number->string n))))
(define kept (numbered 7))
(define before (symbol-count))
(fold (lambda (ignored n) (numbered n)) '() (range 0 10000 '()))
(gc)
(print "unused symbols are gone: " (< (symbol-count) (+ before 100)))
(print "a used one is still itself: " (eq? kept (numbered 7)))

; An entry of a weak table goes with its key, even though its value refers to the key.
(define notes (make-weak-table))
(define (annotate n)
  (let ((key (list n)))
    (table-set! notes key (list 'note-on key))
    key))
(define keys (map annotate (range 0 100 '())))
(fold (lambda (ignored n) (annotate n) '()) '() (range 100 10000 '()))
(gc)
(print "entries of dead keys are gone: " (< (table-count notes) 200))
(print "those of live keys remain: " (table-ref notes (car keys)) " and "
       (fold (lambda (count key) (if (table-ref notes key) (+ count 1) count)) 0 (cdr keys))
       " more")
