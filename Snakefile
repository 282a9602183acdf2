# Runs the experiments of config.yaml. Rules of your own can go below.
import gamelearn


include: gamelearn.SNAKEFILE


rule all:
    default_target: True
    input:
        rules.results.input,
