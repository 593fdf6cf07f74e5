# Entities and relations from one encoder pass.
architecture: joint
