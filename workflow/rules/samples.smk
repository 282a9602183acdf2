# Where samples come from: a generated game, a table or a simulator.


rule game:
    """Generate games."""
    output:
        game=directory("data/stages/{experiment}/game/{batch}/{key}"),
    log:
        "logs/game/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/game/{experiment}.{batch}.{key}.tsv"
    localrule: True
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule query:
    """Ask the simulator. Its answers go to data/answers, out of the reach of Snakemake."""
    input:
        earlier=made_by("query"),
    output:
        asked=directory("data/stages/{experiment}/query/{batch}/{key}"),
    log:
        "logs/query/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/query/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        ASK


rule samples:
    """Sample the oracle, import a table, or collect a simulator's answers."""
    input:
        game=made_by("game"),
        asked=made_by("query"),
    output:
        samples=directory("data/stages/{experiment}/samples/{batch}/{key}"),
    log:
        "logs/samples/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/samples/{experiment}.{batch}.{key}.tsv"
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE
