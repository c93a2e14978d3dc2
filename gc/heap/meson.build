sources += files('pool.c', 'pool_chunk.c')
