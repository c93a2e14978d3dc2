; A server's loop with a leak: every reply is remembered for ever. See docs/debugging-memory.md.
(define history '())

(define (pad text times)
  (if (= times 0) text (pad (string-append text text) (- times 1))))

(define (render request)
  (string-append (pad "-" 10) (number->string request)))

(define (serve request last)
  (set! history (cons (render request) history))
  (if (< request last) (serve (+ request 1) last)))

(serve 1 30000)
