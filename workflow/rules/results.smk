# What is shown under results/<experiment>/.


rule publish:
    """Record the version, and swap it into results/ as a whole."""
    input:
        game=made_by("game"),
        samples=made_by("samples"),
        estimate=made_by("estimate"),
        certificate=made_by("certificate"),
        graph=made_by("graph"),
        equilibria=made_by("equilibria"),
        learning_curve=made_by("learning_curve"),
        next=made_by("next"),
    output:
        version=report(
            directory("data/stages/{experiment}/publish/{batch}/{key}"),
            patterns=["{file}"],
            category="{experiment}",
            labels={"file": "{file}"},
        ),
    log:
        "logs/publish/{experiment}.{batch}.{key}.log",
    benchmark:
        "logs/publish/{experiment}.{batch}.{key}.tsv"
    priority: -2  # nothing waits for it
    localrule: True
    conda:
        environment
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        COMPUTE


rule results:
    """Every experiment, up to its report."""
    input:
        versions(),
    localrule: True


rule result_file:
    """A file under results/, as a target or as the input of your rule. `publish` has written it."""
    input:
        version=version,
        renewal=file_renewal,
    output:
        update("results/{experiment}/{name}"),
    log:
        "logs/result_file/{experiment}/{name}.log",
    wildcard_constraints:
        experiment=EXPERIMENTS,
        name=r"(edges|metrics|actions|next)\.csv|graph\.graphml|report\.html|summary\.txt|config\.yaml|version\.json",
    localrule: True
    conda:
        environment
    shell:
        "touch -c {output:q} 2> {log:q}"


rule result_store:
    """A dataset under results/, likewise. It needs only the stages up to its own."""
    input:
        datasets=result_links,
        renewal=store_renewal,
    output:
        update(directory("results/{experiment}/{name}")),
    log:
        "logs/result_store/{experiment}/{name}.log",
    wildcard_constraints:
        experiment=EXPERIMENTS,
        name=STORES,
    localrule: True
    conda:
        environment
    params:
        version=lambda wildcards: RUN.workspace.root / version(wildcards),
    shell:
        PLACE
