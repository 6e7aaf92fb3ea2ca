<!-- A checkbox that can also stand for "some". -->
<script lang="ts">
  interface Props {
    label: string;
    value: boolean | "some";
    disabled?: boolean;
    ontick: (isOn: boolean) => void;
  }

  const { label, value, disabled = false, ontick }: Props = $props();
</script>

<input
  type="checkbox"
  aria-label={label}
  {disabled}
  indeterminate={value === "some"}
  bind:checked={() => value === true, ontick}
/>
