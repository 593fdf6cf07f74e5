# The UH-MAJA-KD system, for Spanish.
architecture: maja
