# Snakemake applies this to every start, over any other profile.

# Fingerprints decide what is stale. The other triggers would train finished runs again.
rerun-triggers: [mtime]
# Outputs are written atomically, so one that exists is whole, even if the controller was killed.
ignore-incomplete: true
# The controller locks the results, with a lock that ends with it. Snakemake's own would outlast a kill.
nolock: true
# One failed run does not stop the others.
keep-going: true
scheduler: greedy
