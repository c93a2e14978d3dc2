foreach name : ['threads', 'coroutines', 'switch', 'additions']
  benchmark(name, executable(name, name + '.c', dependencies: client),
    suite: 'scaling', kwargs: test_options)
endforeach
